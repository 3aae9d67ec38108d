// Starting and stopping checks, at the top of the Confidence screen.

import { call } from "./api.js";
import { counted, isShown, make, partsOf, whenShown } from "./dom.js";
import { listen, openScreen, say } from "./events.js";
import { send } from "./outbox.js";
import { checkProgress, overview, refreshOverview } from "./overview.js";

let part;
let asked = 0;

const bound = () => ({ max_error: part.accept.percent.value / 100, label: part.accept.label.value || null });

async function change(route, body) {
  try {
    await call(`checks/${route}`, body);
    await refreshOverview();
    if (route !== "stop") openScreen("label");
  } catch (error) {
    say(error.message, { problem: true });
  }
}

function describe(plan) {
  if (!plan) return "No set of guesses is both sure enough and large enough to be worth testing. Label more, or allow more errors.";
  const rest = `That leaves ${counted(plan.left, "image")} to label.${plan.is_ripe ? "" : " It is likely to pay to label more first."}`;
  return `About ${counted(plan.expected_checks, "check")} should let you accept the ${counted(plan.size, "surest guess", "surest guesses")}. ${rest}`;
}

async function propose() {
  const mine = ++asked;
  const [plan, error] = await call("checks/proposal", bound()).then((found) => [found], (failure) => [null, failure]);
  if (mine !== asked) return;
  part.proposal.textContent = error?.message ?? describe(plan);
  part.start.disabled = !plan;
}

function draw() {
  const isRunning = Boolean(overview.check?.is_open);
  part.audit.hidden = part.accept.hidden = isRunning;
  part.running.hidden = !isRunning;
  if (isRunning) return (part.progress.textContent = checkProgress());
  part.revoke.hidden = !overview.accepted;
  part.revoke.textContent = `Revoke ${overview.accepted.toLocaleString("en")} accepted`;
  const select = part.accept.label;
  const names = overview.class_list.map(({ name }) => name).sort((a, b) => a.localeCompare(b));
  const chosen = names.includes(select.value) ? select.value : "";
  select.replaceChildren(select.options[0], ...names.map((name) => make("option", { value: name }, name)));
  select.value = chosen;
  propose();
}

export function mount(root) {
  part = partsOf(root);
  root.addEventListener("submit", (event) => event.preventDefault());
  part.audit.onsubmit = () => change("audit", { count: Number(part.audit.count.value) });
  part.accept.onsubmit = () => change("accept", bound());
  part.accept.oninput = propose;
  part.stop.onclick = () => change("stop", {});
  part.resume.onclick = () => openScreen("label");
  part.revoke.onclick = () => send({ kind: "revoke" }).then(() => say("Revoked. Undo brings them back."));
  listen("check class", (label) => change("audit", { count: 20, label }));
  listen("accept class", (label) => {
    part.accept.label.value = label;
    scrollTo(0, 0);
    propose();
  });
  listen("changed", () => isShown(root) && draw());
  whenShown(root, draw);
}
