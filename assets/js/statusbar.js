// The bar above every screen: counts, the live model, whether all is saved, undo and help.

import { counted, partsOf, timeLeft } from "./dom.js";
import { announce, listen, say } from "./events.js";
import { bindKeys } from "./keys.js";
import { outbox, send } from "./outbox.js";
import { overview } from "./overview.js";

async function step(kind) {
  const { step, path } = await send({ kind });
  say(step ? `${kind === "undo" ? "Undid" : "Redid"} ${step}` : `Nothing to ${kind}`);
  if (step) announce("stepped", { kind, path });
}

function switchScreen(by) {
  const tabs = [...document.querySelectorAll('[role="tab"][data-tab-id]')];
  tabs.at((tabs.findIndex((tab) => tab.ariaSelected === "true") + by) % tabs.length).click();
}

function draw(part) {
  const { worker, embedded, images, tuning } = overview;
  part.folder.textContent = overview.folder + (overview.is_team ? ` · ${overview.annotator}` : "");
  part.counts.textContent = `${overview.labelled.toLocaleString("en")} of ${images.toLocaleString("en")} labelled`;
  part.model.textContent = overview.model_labels
    ? `Model ${overview.model_version} has seen ${counted(overview.model_labels, "label")}`
    : "No model yet";
  part.indexing.hidden = embedded >= images;
  Object.assign(part.progress, { max: images, value: embedded });
  part.timeLeft.textContent = `${embedded.toLocaleString("en")} ready${timeLeft(worker.seconds)}`;
  const wasTuning = !part.tuningNow.hidden;
  part.tuningNow.hidden = !tuning.stage;
  if (tuning.stage) part.tuningNow.textContent = `Fine-tuning${timeLeft(tuning.seconds_left)}`;
  else if (wasTuning) say(tuning.remarks[0] ?? "");

  const unsent = outbox.actions.length;
  part.saved.textContent = !unsent ? "✓ Saved" : outbox.failure ? `⚠ ${unsent} not saved` : "Saving…";
  const trouble = outbox.failure ?? (overview.reachable ? null : "Fieldmark is not answering.");
  const kept = unsent ? ` This browser holds ${counted(unsent, "unsaved answer")} and keeps trying.` : "";
  part.alarm.textContent = trouble ? trouble + kept : (worker.error ?? "");
  part.alarm.hidden = !part.alarm.textContent;
}

export function mount(root) {
  const part = partsOf(root);
  part.undo.onclick = () => step("undo");
  part.redo.onclick = () => step("redo");
  part.showHelp.onclick = () => part.help.showModal();
  part.dismiss.onclick = () => (part.problem.hidden = true);
  bindKeys(root, {
    "Mod+z": part.undo.onclick,
    "Mod+Shift+z": part.redo.onclick,
    "Mod+y": part.redo.onclick,
    "?": part.showHelp.onclick,
    "[": () => switchScreen(-1),
    "]": () => switchScreen(1),
  });
  listen("message", ({ text, problem }) => {
    (problem ? part.problemText : part.message).textContent = text;
    if (problem) part.problem.hidden = false;
  });
  listen("overview", () => draw(part));
  listen("outbox", () => draw(part));
  draw(part);
}
