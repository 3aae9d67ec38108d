// Keeps markup that the server renders up to date, and gives its buttons their meaning.

import { isShown, whenShown } from "./dom.js";
import { listen, openGrid } from "./events.js";
import "./overview.js";

export function mount(root, trigger) {
  whenShown(root, () => trigger("input"));
  listen("changed", () => isShown(root) && trigger("input"));
  root.addEventListener("click", (event) => {
    const { grid, label, below = 100, edit } = event.target.closest("button")?.dataset ?? {};
    if (grid) openGrid({ showing: grid, label, max_confidence: below });
    if (edit) trigger("edit", { name: edit });
  });
}
