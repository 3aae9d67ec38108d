// Starting and stopping checks, at the top of the Confidence screen.

import { openScreen } from "./address.js";
import { call } from "./api.js";
import { isShown, offer, partsOf, whenShown } from "./dom.js";
import { complain, listen, say } from "./events.js";
import { checkProgress, classNames, classRef, overview, refreshOverview } from "./overview.js";
import { send } from "./saving.js";
import { counted, grouped } from "./words.js";

/**
 * @type {Parts<"proposal" | "running" | "progress", "start" | "revoke" | "stop" | "resume">
 *   & Record<"audit" | "accept", HTMLFormElement>}
 */
let part;
let isChanging = false;
let asked = 0;

const bound = () => ({ max_error: part.accept.percent.value / 100, label: classRef(part.accept.label.value) || null });

/** @template {"checks/audit" | "checks/accept" | "checks/stop"} R @param {R} route @param {Routes[R][0]} body */
async function change(route, body) {
  if (isChanging) return;
  isChanging = true;
  await call(route, body).catch(complain);
  await refreshOverview();
  isChanging = false;
  if (overview.check?.is_open) openScreen("label");
}

/** @param {Plan | null} plan */
function describe(plan) {
  if (!plan)
    return "No set of guesses is both sure enough and large enough to be worth testing. Label more, or allow more errors.";
  const rest = `That leaves ${counted(plan.left, "image")} to label.${plan.is_ripe ? "" : " It is likely to pay to label more first."}`;
  const outcome = plan.is_nothing
    ? `clear ${grouped(plan.size)} as empty, of which at most ${grouped(Math.floor(plan.max_error * plan.size))} hide anything`
    : `accept the ${counted(plan.size, "surest guess", "surest guesses")}`;
  return `About ${counted(plan.expected_checks, "check")} should let you ${outcome}. ${rest}`;
}

async function propose() {
  const mine = ++asked;
  const plan = await call("checks/proposal", bound()).catch((/** @type {Error} */ error) => error);
  if (mine !== asked) return;
  part.proposal.textContent = plan instanceof Error ? plan.message : describe(plan);
  part.start.disabled = !plan || plan instanceof Error;
}

function draw() {
  const isRunning = Boolean(overview.check?.is_open);
  part.audit.hidden = part.accept.hidden = isRunning;
  part.running.hidden = !isRunning;
  if (overview.check?.is_open) return part.progress.replaceChildren(checkProgress(overview.check));
  part.revoke.hidden = !overview.accepted;
  part.revoke.textContent = `Revoke ${grouped(overview.accepted)} accepted`;
  offer(part.accept.label, classNames());
  propose();
}

/** @param {HTMLElement} root */
export function mount(root) {
  part = partsOf(root);
  root.addEventListener("submit", (event) => event.preventDefault());
  part.audit.onsubmit = () => change("checks/audit", { count: Number(part.audit.count.value) });
  part.accept.onsubmit = () => change("checks/accept", bound());
  part.accept.oninput = propose;
  part.stop.onclick = () => change("checks/stop", {});
  part.resume.onclick = () => openScreen("label");
  part.revoke.onclick = () =>
    send({ kind: "revoke" }).then(({ refused }) => refused || say("Revoked the accepted labels"));
  listen("check class", (label) => change("checks/audit", { count: 20, label: classRef(label) }));
  listen("accept class", (label) => {
    part.accept.label.value = label;
    scrollTo(0, 0);
    propose();
  });
  listen("changed", () => isShown(root) && draw());
  whenShown(root, draw);
}
