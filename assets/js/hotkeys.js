// Alt+1 to Alt+9, each fixed to a class of the expert's choice. This browser remembers them.

import { make, offer, partsOf } from "./dom.js";
import { listen } from "./events.js";
import { classNames, classRef, overview } from "./overview.js";

const DIGITS = [..."123456789"];
const STORED_AS = `fieldmark-keys:${overview.project}:${overview.annotator}`;

/** Returns the keys. @param {HTMLElement} root @param {(label?: string) => void} choose */
export function mountHotkeys(root, choose) {
  /** @type {Parts<"fixedKeys" | "keyChoices", "editKeys"> & { keysDialog: HTMLDialogElement }} */
  const part = partsOf(root);
  /** @type {Record<string, ClassRef>} */
  const fixed = JSON.parse(localStorage.getItem(STORED_AS) ?? "{}");
  /** Undefined once its class is gone. @param {string} digit */
  const nameOf = (digit) => overview.class_list.find(({ id, name }) => [id, name].includes(fixed[digit] ?? ""))?.name;
  const press = (/** @type {string} */ digit) => choose(nameOf(digit));
  let drawn = "";

  function draw() {
    const digits = DIGITS.filter(nameOf);
    const state = JSON.stringify(DIGITS.map(nameOf));
    if (state === drawn) return;
    drawn = state;
    const buttons = digits.map((digit) =>
      make("button", { onclick: () => press(digit) }, make("kbd", {}, `Alt+${digit}`), ` ${nameOf(digit)}`),
    );
    part.fixedKeys.replaceChildren(...buttons);
  }

  function edit() {
    const names = classNames();
    const rows = DIGITS.map((digit) => {
      const select = make("select", {}, make("option", { value: "" }, "No class"));
      offer(select, names, nameOf(digit));
      select.onchange = () => {
        fixed[digit] = classRef(select.value);
        localStorage.setItem(STORED_AS, JSON.stringify(fixed));
        draw();
      };
      return make("label", {}, make("kbd", {}, `Alt+${digit}`), select);
    });
    part.keyChoices.replaceChildren(...rows);
    part.keysDialog.showModal();
  }

  part.editKeys.onclick = edit;
  listen("changed", draw);
  draw();
  return { "Alt+k": edit, ...Object.fromEntries(DIGITS.map((digit) => [`Alt+${digit}`, () => press(digit)])) };
}
