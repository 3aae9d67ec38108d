// Keeps markup that the server renders up to date, and gives its buttons their meaning.

import { isShown, make, whenShown } from "./dom.js";
import { announce, listen, openGrid } from "./events.js";
import { send } from "./outbox.js";
import { refreshOverview } from "./overview.js";
import { Viewer } from "./viewer.js";

function lookClosely(image) {
  const figure = make("figure", { className: "viewer" }, make("div", { className: "layer" }, make("img", { draggable: false })));
  figure.append(make("figcaption", {}, image.title), make("button", { className: "close", onclick: () => dialog.close() }, "Close"));
  const dialog = make("dialog", { className: "closeup", onclose: () => holder.remove() }, figure);
  const holder = make("div", { className: "fieldmark" }, dialog);
  document.querySelector(".gradio-container .contain").append(holder);
  dialog.showModal();
  new Viewer(figure).show({ id: image.src.split("/").at(-2), path: image.alt });
}

export function mount(root, trigger) {
  const refresh = () => isShown(root) && trigger("input");
  whenShown(root, refresh);
  listen("changed", refresh);
  listen("overview", () => root.querySelector("[data-waiting]") && refresh());
  root.addEventListener("click", (event) => {
    if (event.target.matches(".case img")) return lookClosely(event.target);
    const button = event.target.closest("button");
    const { grid, action, tell, label, edit } = button?.dataset ?? {};
    if (grid) openGrid(JSON.parse(grid));
    if (tell) announce(tell, label);
    if (edit) trigger("edit", { name: edit });
    if (action) {
      button.disabled = true;
      send(JSON.parse(action)).then(refreshOverview);
    }
  });
}
