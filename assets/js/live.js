// Keeps markup that the server renders up to date, and gives its buttons their meaning.

import { openGrid } from "./address.js";
import { hit, isShown, whenShown } from "./dom.js";
import { announce, listen } from "./events.js";
import { refreshOverview } from "./overview.js";
import { send } from "./saving.js";
import { lookClosely } from "./viewer.js";
import { spoken } from "./words.js";

/** @param {HTMLElement} root @param {(event: string, data?: object) => void} trigger */
export function mount(root, trigger) {
  const refresh = () => isShown(root) && trigger("input");
  whenShown(root, refresh);
  listen("changed", refresh);
  listen("overview", () => root.querySelector("[data-waiting]") && refresh());
  root.addEventListener("click", async (event) => {
    const target = hit(event, "button");
    if (!(target instanceof HTMLButtonElement)) return;
    const { grid, action, tell, label, edit, enlarge } = target.dataset;
    if (enlarge) {
      const [id] = target.getElementsByTagName("img")[0].src.split("/").slice(-2);
      lookClosely({ id, path: enlarge }, spoken(enlarge), root);
    }
    if (grid) openGrid(JSON.parse(grid));
    if (tell === "check class" || tell === "accept class") announce(tell, label);
    if (edit) trigger("edit", { name: edit });
    if (action) {
      target.disabled = true;
      const onShow = JSON.parse(hit(event, "[data-on-show]")?.dataset.onShow ?? "{}");
      const { refused } = await send({ ...onShow, ...JSON.parse(action) });
      if (refused) target.disabled = false;
      refreshOverview();
    }
  });
}
