// The one guard against an answer that lands on something the expert has not seen.

import { hit } from "./dom.js";

const DOUBLE_CLICK_MS = 500;
const SAME_SPOT_PIXELS = 8;

let pressedAt = 0;
let holds = 0;
let lastPress = { x: 0, y: 0, timeStamp: -Infinity };
let isSecondClick = false;

/** Knows whether a region's images had been on the screen for `needsMs` when the key or button went down. */
export class Sight {
  #seenFrom = Infinity;
  #frame = 0;

  /** @param {HTMLElement} region @param {number} needsMs @param {HTMLElement[]} beside Their images count too. */
  constructor(region, needsMs, ...beside) {
    this.region = region;
    this.beside = beside;
    this.needsMs = needsMs;
  }

  /** Start again, because the region shows something new. It is aria-busy until answers count. */
  renew() {
    const images = [this.region, ...this.beside].flatMap((region) => [...region.querySelectorAll("img")]);
    const watch = () => {
      const now = performance.now();
      if (images.every((image) => image.complete)) this.#seenFrom = Math.min(this.#seenFrom, now + this.needsMs);
      if (now < this.#seenFrom || holds) this.#frame = requestAnimationFrame(watch);
      else this.region.ariaBusy = "false";
    };
    this.#seenFrom = Infinity;
    this.region.ariaBusy = "true";
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(watch);
  }

  get isSeen() {
    return !holds && pressedAt >= this.#seenFrom;
  }
}

/** Take no answers while waiting for something that will change what is on show. @template T @param {Promise<T>} change */
export function withoutAnswers(change) {
  holds++;
  return change.finally(() => holds--);
}

/** @param {MouseEvent} event */
function notePress({ x, y, timeStamp }) {
  const isNear = Math.hypot(x - lastPress.x, y - lastPress.y) < SAME_SPOT_PIXELS;
  isSecondClick = isNear && timeStamp - lastPress.timeStamp < DOUBLE_CLICK_MS;
  if (!isSecondClick) lastPress = { x, y, timeStamp };
  pressedAt = timeStamp;
}

/** The second half of a double click would press whatever has moved under the pointer. @param {MouseEvent} event */
function dropSecondClick(event) {
  // Voice control and screen readers click without a key or a button going down.
  if (!event.detail) pressedAt = event.timeStamp;
  if (!event.detail || !isSecondClick || !hit(event, ".fieldmark button:not([data-repeats])")) return;
  event.preventDefault();
  event.stopPropagation();
  hit(event, "button")?.blur();
}

/** @param {KeyboardEvent} event */
function noteKey(event) {
  pressedAt = event.timeStamp;
}

addEventListener("keydown", noteKey, true);
addEventListener("mousedown", notePress, true);
addEventListener("click", dropSecondClick, true);
