// A field that finds a class in a few keys, or creates one.

import { make } from "./dom.js";
import { overview } from "./overview.js";
import { search } from "./search.js";

/**
 * `choose` returns false if it cannot take the class yet, and the typing is then kept.
 * @param {HTMLInputElement} input @param {(name: string) => boolean} choose
 */
export function mountPicker(input, choose) {
  const id = `classes-${input.dataset.part}`;
  const list = make("ul", { id, className: "picker-list", role: "listbox", ariaLabel: "Classes", hidden: true });
  input.after(list);
  Object.assign(input, { role: "combobox", autocomplete: "off", spellcheck: false, maxLength: 200 });
  input.setAttribute("aria-controls", id);
  let found = search([], "");
  let active = 0;

  /** @param {string} [name] */
  function pick(name) {
    if (name && choose(name)) close();
  }

  function close() {
    input.value = "";
    input.blur();
  }

  function draw() {
    const matches = document.activeElement === input ? found.matches : [];
    const rows = matches.map(({ name, parent, count, isNew }, place) => {
      const aside = make("small", {}, isNew ? "Shift+Enter" : [parent, count].filter(Boolean).join(" · "));
      const row = { id: `${id}-${place}`, role: "option", ariaSelected: String(place === active) };
      return make("li", { ...row, onclick: () => pick(name) }, isNew ? `New class “${name}”` : name, aside);
    });
    list.replaceChildren(...rows);
    list.hidden = !rows.length;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
  }

  list.onmousedown = (event) => event.preventDefault();
  input.onblur = draw;
  input.oninput = input.onfocus = () => {
    found = search(overview.class_list, input.value);
    active = found.preferred;
    draw();
  };
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    const { matches, asTyped } = found;
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    if (step !== undefined && matches.length) {
      active = Math.max(active + step, 0) % matches.length;
      draw();
    } else if (event.key === "Enter") pick(event.shiftKey ? asTyped : matches[active]?.name);
    else if (event.key === "Escape" || (event.key === "Backspace" && input.value.length < 2)) close();
    else return;
    event.preventDefault();
  };
  draw();
}
