// The bar above every screen: counts, the live model, whether all is saved, undo and help.

import { followAddress, switchScreen } from "./address.js";
import { call } from "./api.js";
import { make, partsOf } from "./dom.js";
import { announce, complain, listen, say } from "./events.js";
import { mountExposure } from "./exposure.js";
import { bindKeys } from "./keys.js";
import { pathsIn } from "./outbox.js";
import { overview, refreshOverview } from "./overview.js";
import { outbox, send } from "./saving.js";
import { withoutAnswers } from "./seen.js";
import { counted, grouped, named, spoken, timeLeft } from "./words.js";

/** Only the server knows which boxes there are after one of these is undone. */
const RESHAPING = ["draw", "move", "erase"];

/**
 * @type {Parts<"folder" | "counts" | "model" | "indexing" | "progress" | "timeLeft" | "tuningNow" | "message" | "saved"
 *   | "alarm" | "alarmText" | "problem" | "problemText" | "refused" | "refusals",
 *   "undo" | "redo" | "showHelp" | "dismiss" | "dismissRefusals" | "exposure" | "retry"> & { help: HTMLDialogElement }}
 */
let part;
let messages = 0;

/** @param {Step} kind */
async function step(kind) {
  // With the server gone, an unsent answer can still be taken back and corrected.
  const unsent = kind === "undo" && outbox.failure && outbox.nextToUndo;
  const paths =
    unsent && !RESHAPING.includes(unsent.kind) ? pathsIn(unsent).filter((path) => !unsent.along?.includes(path)) : [];
  const foreseen = paths.length === 1 ? paths[0] : null;
  if (foreseen) announce("undoing", foreseen);
  say(
    foreseen ? `Took back the answer for ${spoken(foreseen)}` : `Waiting to ${kind}. Answers are not taken meanwhile.`,
  );
  const mine = messages;
  const receipt = send({ kind });
  const { step, path, has_changed_boxes, refused } = await (foreseen ? receipt : withoutAnswers(receipt));
  const outcome = step ? `${kind === "undo" ? "Undid" : "Redid"} ${step}` : `Nothing to ${kind}`;
  if (mine === messages) say(refused ? "" : outcome);
  if (step) announce("stepped", { kind, path, has_changed_boxes, wasForeseen: path === foreseen });
  refreshOverview();
}

function drawProject() {
  const { worker, embedded, images, subjects, tuning } = overview;
  part.folder.textContent = overview.folder + (overview.is_team ? ` · ${overview.annotator}` : "");
  part.counts.textContent = `${grouped(overview.labelled)} of ${grouped(images)} labelled`;
  if (overview.held_back) part.counts.append(`, ${grouped(overview.held_back)} held back for Review`);
  part.model.textContent = overview.model_labels
    ? `Model ${overview.model_version} has seen ${counted(overview.model_labels, "label")}`
    : "No model yet";
  const isEmbedding = embedded < images;
  const { done = 0, total = 0, seconds } = isEmbedding ? { ...worker, done: embedded, total: images } : subjects;
  part.indexing.hidden = done >= total;
  Object.assign(part.progress, { max: total || 1, value: done });
  const doing = isEmbedding ? `${grouped(done)} ready` : "Looking for what moves";
  part.timeLeft.textContent = doing + timeLeft(seconds);
  const wasTuning = !part.tuningNow.hidden;
  part.tuningNow.hidden = !tuning.stage;
  if (tuning.stage) part.tuningNow.textContent = `Fine-tuning${timeLeft(tuning.seconds_left)}`;
  else if (wasTuning) say(tuning.remarks[0] ?? "");
  drawSaving();
}

/** @param {{ action: Action, reason: string }} refusal */
function describe({ action, reason }) {
  const paths = pathsIn(action);
  const what = paths.length ? named(paths) : action.kind;
  return make("span", {}, `Not saved (${what}): ${reason}`);
}

function drawSaving() {
  const { actions, failure, refusals } = outbox;
  const unsaved = refusals.length + (failure ? actions.length : 0);
  part.saved.textContent = unsaved ? `⚠ ${unsaved} not saved` : actions.length ? "Saving…" : "✓ Saved";
  part.saved.className = unsaved ? "unsaved" : "";
  const trouble = failure ?? overview.trouble;
  const kept = actions.length
    ? ` This browser holds ${counted(actions.length, "unsaved answer")} and keeps trying.`
    : "";
  part.alarmText.textContent = trouble ? trouble + kept : (overview.worker.error ?? "");
  part.alarm.hidden = !part.alarmText.textContent;
  part.retry.hidden = Boolean(trouble) || !Object.keys(overview.failed_jobs).length;
  if (refusals.length === part.refusals.childElementCount) return;
  part.refusals.replaceChildren(...refusals.map(describe));
  part.refused.hidden = !refusals.length;
  // The last message told of the answer as if it had been taken.
  part.message.textContent = "";
}

/** @param {HTMLElement} root */
export function mount(root) {
  part = partsOf(root);
  const undo = () => step("undo");
  const redo = () => step("redo");
  const help = () => part.help.showModal();
  part.undo.onclick = undo;
  part.redo.onclick = redo;
  part.showHelp.onclick = help;
  part.retry.onclick = () => call("jobs/retry", {}).then(refreshOverview, complain);
  part.dismiss.onclick = () => part.problem.toggleAttribute("hidden", true);
  part.dismissRefusals.onclick = () => {
    outbox.refusals = [];
    drawSaving();
  };
  bindKeys(root, {
    ...mountExposure(part.exposure),
    "Mod+z": undo,
    "Mod+Shift+z": redo,
    "Mod+y": redo,
    "?": help,
    "[": () => switchScreen(-1),
    "]": () => switchScreen(1),
  });
  listen("message", ({ text, problem }) => {
    const line = problem ? part.problemText : part.message;
    line.textContent = text;
    if (problem) part.problem.hidden = false;
    else messages++;
  });
  listen("overview", drawProject);
  listen("outbox", drawSaving);
  drawProject();
  followAddress();
}
