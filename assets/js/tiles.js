// A page of tiles, marked by click, shift-click, drag and keyboard.

import { hit } from "./dom.js";
import { Marking } from "./marking.js";

export class Tiles {
  marking = new Marking(0);
  /** @type {HTMLElement[]} */
  #figures = [];

  /** @param {HTMLElement} container @param {() => void} onChange */
  constructor(container, onChange) {
    this.container = container;
    this.onChange = onChange;
    /** @param {Event} event */
    const placeOf = (event) => this.#figures.indexOf(hit(event, ".tile") ?? container);
    container.onpointerdown = (event) => {
      if (placeOf(event) < 0 || event.button) return;
      this.marking[event.shiftKey ? "extend" : "press"](placeOf(event));
      this.#draw();
    };
    container.onpointerover = (event) => {
      if (!event.buttons || placeOf(event) < 0) return;
      this.marking.sweep(placeOf(event), this.#columns);
      this.#draw();
    };
    addEventListener("pointerup", () => this.marking.release());
  }

  /** @param {HTMLElement[]} figures @param {Set<number>} [marks] */
  show(figures, marks) {
    this.#figures = figures;
    this.marking = new Marking(figures.length, marks);
    this.container.replaceChildren(...figures);
    this.container.style.setProperty("--count", String(figures.length));
    this.#draw();
  }

  /** @param {number} place */
  hasLoaded(place) {
    return Boolean(this.#figures[place].querySelector("img")?.naturalWidth);
  }

  get keys() {
    /** @param {() => void} change */
    const drawn = (change) => () => {
      change();
      this.#draw();
    };
    return {
      " ": drawn(() => this.marking.toggle()),
      ArrowLeft: drawn(() => this.marking.move(-1)),
      ArrowRight: drawn(() => this.marking.move(1)),
      ArrowUp: drawn(() => this.marking.move(-this.#columns)),
      ArrowDown: drawn(() => this.marking.move(this.#columns)),
      "Mod+a": drawn(() => this.marking.setAll(true)),
      Escape: drawn(() => this.marking.setAll(false)),
    };
  }

  get #columns() {
    return getComputedStyle(this.container).gridTemplateColumns.split(" ").length;
  }

  #draw() {
    const { marked, cursor } = this.marking;
    this.#figures.forEach((figure, place) => {
      figure.ariaSelected = String(marked.has(place));
      figure.classList.toggle("cursor", place === cursor);
    });
    this.onChange();
  }
}
