// Fine-tuning, on the Confidence screen.

import { call } from "./api.js";
import { partsOf, timeLeft } from "./dom.js";
import { listen, say } from "./events.js";
import { overview, refreshOverview } from "./overview.js";

const OFFER =
  "The model studies your images in depth, in about 15 minutes for 1,000 labels. You can label meanwhile. The result is used only if it guesses better.";

function draw(part) {
  const { stage, share, seconds_left, is_stopping, remarks } = overview.tuning;
  part.tune.hidden = Boolean(stage);
  part.share.hidden = part.cancel.hidden = !stage;
  part.untune.hidden = Boolean(stage) || !overview.fine_tuned;
  part.share.value = share ?? 0;
  if (!stage) part.story.textContent = remarks.join(" ") || OFFER;
  else part.story.textContent = is_stopping ? "Stopping…" : `${stage}${timeLeft(seconds_left)}. You can go on labelling.`;
}

export function mount(root) {
  const part = partsOf(root);
  for (const [button, route] of [[part.tune, "start"], [part.cancel, "cancel"], [part.untune, "undo"]]) {
    button.onclick = async () => {
      button.disabled = true;
      await call(`tuning/${route}`, {}).catch((error) => say(error.message, { problem: true }));
      await refreshOverview();
      button.disabled = false;
    };
  }
  listen("overview", () => draw(part));
  draw(part);
}
