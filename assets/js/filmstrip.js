// The frames of a burst under the image: which of them an answer goes to, and which one is large.

import { imageUrl } from "./api.js";
import { boxOf } from "./boxes.js";
import { make, partsOf } from "./dom.js";
import { spoken } from "./words.js";

/** @typedef {import("./burst.js").Burst} Burst */

const IN_A_ROW = 10;
const SIGNS = { own: "✓", in: "✓", out: "✕", settled: "" };

export class Filmstrip {
  /** @type {Burst | null} */ burst = null;
  /** The place of the frame that is large. */
  #place = 0;
  /** @type {Parts<"film" | "strip" | "reach", "earlier" | "later" | "switchMark">} */ #part;

  /** @param {HTMLElement} root @param {{ onLook(entry: Entry): void, onMarks(): void }} handlers */
  constructor(root, handlers) {
    this.handlers = handlers;
    this.#part = partsOf(root);
    this.#part.earlier.onclick = () => this.step(-1);
    this.#part.later.onclick = () => this.step(1);
    this.#part.switchMark.onclick = () => this.toggle();
  }

  get keys() {
    const [earlier, later] = [-1, 1].map((by) => () => this.step(by));
    return {
      " ": () => this.toggle(),
      PageUp: earlier,
      PageDown: later,
      "Alt+ArrowLeft": earlier,
      "Alt+ArrowRight": later,
    };
  }

  /** @param {Burst | null} burst */
  show(burst) {
    const { film, strip } = this.#part;
    const entries = burst?.entries ?? [];
    if (!entries.length && !this.burst) return;
    this.burst = entries.length ? burst : null;
    this.#place = this.#ownPlace;
    film.hidden = !entries.length;
    strip.style.setProperty("--columns", String(Math.min(entries.length, IN_A_ROW)));
    strip.classList.toggle("long", entries.length > IN_A_ROW);
    strip.replaceChildren(...entries.map((entry, place) => this.#cell(entry, place)));
    this.#draw();
  }

  update() {
    this.burst?.update();
    this.#draw();
  }

  /** @returns {Entry | undefined} */
  get large() {
    return this.burst?.entries[this.#place];
  }

  /** The other frames that an answer goes to. One that would not load has not been seen. */
  get along() {
    const images = this.#part.strip.getElementsByTagName("img");
    return (
      this.burst?.entries.filter(
        (entry, place) => this.burst?.standing(entry) === "in" && images[place].naturalWidth,
      ) ?? []
    );
  }

  /** Whether the large frame is one that an answer would not go to. */
  get isLookingAside() {
    return Boolean(this.large && ["out", "settled"].includes(this.burst?.standing(this.large) ?? ""));
  }

  /** @param {number} by */
  step(by) {
    const count = this.burst?.entries.length;
    if (count) this.#look((this.#place + by + count) % count);
  }

  lookAtOwn() {
    this.#look(this.#ownPlace);
  }

  toggle(entry = this.large) {
    if (!entry || !this.burst || this.burst.standing(entry) === "settled") return;
    this.burst.toggle(entry);
    this.burst.keepMarks();
    this.#draw();
    this.handlers.onMarks();
  }

  get #ownPlace() {
    return this.burst?.entries.findIndex(({ path }) => path === this.burst?.card.path) ?? 0;
  }

  /** @param {number} place */
  #look(place) {
    if (!this.burst || place === this.#place) return;
    this.#place = place;
    this.#draw();
    this.handlers.onLook(this.burst.entries[place]);
  }

  /** @param {Entry} entry @param {number} place */
  #cell(entry, place) {
    const onclick = () => {
      const now = this.burst?.entries[place];
      if (now && this.burst?.those("in", "out").includes(now)) this.toggle(now);
      else this.#look(place);
    };
    const image = make("img", { src: imageUrl(entry, "small"), alt: spoken(entry.path), draggable: false });
    const look = { className: "look", tabIndex: -1, onclick: () => this.#look(place) };
    return make(
      "li",
      {},
      make("button", { className: "still", title: spoken(entry.path), tabIndex: -1, onclick }, image, make("b")),
      make("button", look),
    );
  }

  #draw() {
    const { burst, large } = this;
    if (!burst || !large) return;
    const { strip, reach, switchMark } = this.#part;
    const first = burst.card.burst.findIndex(({ path }) => path === burst.entries[0].path);
    burst.entries.forEach((entry, place) => {
      const [cell, standing] = [/** @type {HTMLElement} */ (strip.children[place]), burst.standing(entry)];
      Object.assign(cell.dataset, { path: entry.path, standing });
      cell.ariaCurrent = String(entry === large);
      cell.children[0].ariaPressed = String(standing === "own" || standing === "in");
      cell.children[0].children[1].textContent = SIGNS[standing];
      const state = { own: "", in: "", out: " · left out", settled: " · set aside" }[standing];
      const text = entry.label ?? `${Math.max(first, 0) + place + 1}${state}`;
      Object.assign(cell.children[1], { textContent: text, title: `${text}: look at it large` });
    });
    const [count, total] = [burst.those("own", "in").length, Math.max(burst.card.burst.length, burst.entries.length)];
    const some = count === total ? `all ${total}` : `${count} of ${total}`;
    reach.textContent = `Your answer goes to ${some} ${boxOf(burst.card.path) ? "boxes" : "frames"} of this burst.`;
    const standing = burst.standing(large);
    const forOwn = count > 1 ? "Only this one" : "Take all in";
    switchMark.childNodes[0].textContent = `${{ own: forOwn, in: "Leave out", out: "Take in", settled: "Take in" }[standing]} `;
    switchMark.disabled = standing === "settled" || !burst.those("in", "out").length;
  }
}
