// A form or a result that the server renders. Its markup holds all its state, so it outlives the server.

import { hit } from "./dom.js";
import { listen } from "./events.js";
import { overview, refreshOverview } from "./overview.js";

/** @param {HTMLElement} root @param {(event: string, data?: object) => void} trigger */
export function mount(root, trigger) {
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.target), event.submitter);
    trigger("submit", { fields: Object.fromEntries(fields) });
  });
  root.addEventListener("change", (event) => hit(event, "[data-submits]")?.closest("form")?.requestSubmit());
  listen("overview", () => {
    for (const said of root.querySelectorAll("[data-revision]")) {
      said.toggleAttribute("data-outdated", Number(overview.revision[0]) > Number(said.getAttribute("data-revision")));
    }
    if (overview.trouble) root.querySelector("[data-needs-server]")?.setAttribute("hidden", "");
  });
  // Gradio patches new markup into the old, so what was typed for one class would stay for the next.
  new MutationObserver(() => root.querySelector("form")?.reset()).observe(root, {
    subtree: true,
    attributeFilter: ["value"],
  });
  new MutationObserver(() => refreshOverview()).observe(root, { childList: true, subtree: true });
}
