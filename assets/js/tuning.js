// Fine-tuning, on the Confidence screen.

import { call } from "./api.js";
import { partsOf } from "./dom.js";
import { complain, listen } from "./events.js";
import { overview, refreshOverview } from "./overview.js";
import { timeLeft } from "./words.js";

const OFFER =
  "The model studies your images in depth, in about 15 minutes for 1,000 labels. You can label meanwhile. The result is used only if it guesses better.";

/** @type {Parts<"story", "tune" | "cancel" | "untune"> & { share: HTMLProgressElement }} */
let part;

function draw() {
  const { stage, share, seconds_left, is_stopping, remarks } = overview.tuning;
  part.tune.hidden = Boolean(stage);
  part.share.hidden = part.cancel.hidden = !stage;
  part.untune.hidden = Boolean(stage) || !overview.fine_tuned;
  part.share.value = share ?? 0;
  if (!stage) part.story.textContent = remarks.join(" ") || OFFER;
  else
    part.story.textContent = is_stopping ? "Stopping…" : `${stage}${timeLeft(seconds_left)}. You can go on labelling.`;
}

/** @param {HTMLButtonElement} button @param {"start" | "cancel" | "undo"} route */
async function ask(button, route) {
  button.disabled = true;
  await call(`tuning/${route}`, {}).catch(complain);
  await refreshOverview();
  button.disabled = false;
}

/** @param {HTMLElement} root */
export function mount(root) {
  part = partsOf(root);
  part.tune.onclick = () => ask(part.tune, "start");
  part.cancel.onclick = () => ask(part.cancel, "cancel");
  part.untune.onclick = () => ask(part.untune, "undo");
  listen("overview", draw);
  draw();
}
