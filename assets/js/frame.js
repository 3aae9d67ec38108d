// A frame with its boxes, on which a box is drawn, moved or resized, by pointer or by keyboard.

import { between, boxOf, dragged, entryAt } from "./boxes.js";
import { hit, make } from "./dom.js";
import { Viewer } from "./viewer.js";

const EDGES = ["n", "e", "s", "w", "nw", "ne", "se", "sw"];
/** In screen pixels: a shorter drag is a click, and a thinner box is a slip. */
const LEAST = 4;
const STEP = 12;
const SMALL_STEP = 2;
const NEW_SIDE = 96;
/** A box that starts within this share of the top bears its label inside. */
const NO_ROOM_ABOVE = 0.04;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number>} */
const ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

/**
 * @typedef {object} Handlers
 * @property {(box: Box) => void} draw
 * @property {(box: Box) => void} move
 * @property {(entry: Entry) => void} goTo
 */

/** @param {HTMLElement} element @param {Box} box */
function place(element, box) {
  const [left, top, width, height] = box.map((share) => `${100 * share}%`);
  Object.assign(element.style, { left, top, width, height });
}

export class FrameView {
  /** @type {Frame | null} */ #frame = null;
  #current = "";
  #isFixed = true;
  /** Lies exactly on the image. */
  #sheet = make("div", { className: "sheet" });
  #outline = make("div", { className: "box outline", hidden: true });
  /** The box that is being placed. @type {{ box: Box, isNew: boolean } | null} */ #placing = null;
  /** @type {{ from: Point, box: Box | null, edges: string } | null} */ #drag = null;

  /** @param {HTMLElement} figure @param {Handlers} handlers */
  constructor(figure, handlers) {
    this.figure = figure;
    this.handlers = handlers;
    this.viewer = new Viewer(figure, (scale) => this.#sheet.style.setProperty("--scale", String(scale)));
    this.viewer.image.after(this.#sheet);
    this.viewer.image.onload = () => this.#fit();
    figure.addEventListener("pointerdown", (event) => this.#press(event), true);
    figure.onpointermove = (event) => this.#pull(event);
    figure.onpointerup = (event) => this.#release(event);
    figure.onpointercancel = figure.onblur = () => this.#place(null);
    figure.onkeydown = (event) => this.#onKey(event);
  }

  /** @param {Frame} frame @param {string} current @param {boolean} isFixed Its boxes can only be looked at. */
  show(frame, current, isFixed) {
    if (current !== this.#current) this.#place(null);
    if (frame.id !== this.#frame?.id || this.viewer.isBroken) this.viewer.show(frame, { size: "beside" });
    [this.#frame, this.#current, this.#isFixed] = [frame, current, isFixed];
    this.figure.classList.toggle("fixed", isFixed);
    this.#fit();
    const boxes = frame.boxes.map(({ path, label }) => {
      const grips = path === current && !isFixed ? EDGES.map((className) => make("i", { className })) : [];
      const className = `box${path === current ? " current" : ""}${label ? " named" : ""}`;
      const element = make("div", { className }, label ? make("span", {}, label) : false, ...grips);
      element.dataset.path = path;
      const box = boxOf(path) ?? [0, 0, 1, 1];
      element.classList.toggle("topmost", box[1] < NO_ROOM_ABOVE);
      place(element, box);
      return element;
    });
    this.#sheet.replaceChildren(...boxes, this.#outline);
  }

  get isPlacing() {
    return Boolean(this.#placing);
  }

  /** Start to place a box by keyboard: the current one, or a new one in the middle of the view. @param {boolean} isNew */
  placeByKeys(isNew) {
    const { x, y, width, height } = this.figure.getBoundingClientRect();
    /** @param {number} by */
    const corner = (by) => this.#pointAt({ clientX: x + width / 2 + by, clientY: y + height / 2 + by });
    const box = isNew ? between(corner(-NEW_SIDE / 2), corner(NEW_SIDE / 2)) : boxOf(this.#current);
    if (!box || !this.#isReady) return;
    this.figure.focus();
    this.#place({ box, isNew });
  }

  get #isReady() {
    return !this.#isFixed && !this.#sheet.hidden;
  }

  /** Boxes are never shown on the picture that came before their own. */
  #fit() {
    const { complete, naturalWidth, naturalHeight } = this.viewer.image;
    this.#sheet.hidden = !(complete && naturalWidth);
    if (!this.#sheet.hidden) this.#sheet.style.setProperty("--shape", String(naturalWidth / naturalHeight));
  }

  /** @param {{ clientX: number, clientY: number }} pointer @returns {Point} */
  #pointAt({ clientX, clientY }) {
    const { x, y, width, height } = this.#sheet.getBoundingClientRect();
    return [(clientX - x) / width, (clientY - y) / height];
  }

  /** @param {number[]} shares */
  #pixels([across, down]) {
    const { width, height } = this.#sheet.getBoundingClientRect();
    return [Math.abs(across) * width, Math.abs(down) * height];
  }

  /** @param {{ box: Box, isNew: boolean } | null} placing */
  #place(placing) {
    this.#placing = placing;
    this.#outline.hidden = !placing;
    this.figure.classList.toggle("moving", placing?.isNew === false);
    this.figure.classList.toggle("by-keys", Boolean(placing) && !this.#drag);
    if (placing) place(this.#outline, placing.box);
    else this.#drag = null;
  }

  #keep() {
    const placing = this.#placing;
    this.#place(null);
    if (!placing || Math.min(...this.#pixels(placing.box.slice(2))) < LEAST) return;
    this.handlers[placing.isNew ? "draw" : "move"](placing.box);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    // The viewer pans with what is left to it.
    if (!this.#isReady || event.shiftKey || event.button) return;
    event.stopPropagation();
    this.figure.setPointerCapture(event.pointerId);
    this.#place(null);
    const isOnCurrent = hit(event, ".current") && !(event.altKey || event.ctrlKey || event.metaKey);
    const box = isOnCurrent ? boxOf(this.#current) : null;
    this.#drag = { from: this.#pointAt(event), box, edges: hit(event, "i")?.className ?? "" };
  }

  /** @param {PointerEvent} event */
  #pull(event) {
    if (!this.#drag) return;
    const [{ from, box, edges }, to] = [this.#drag, this.#pointAt(event)];
    const by = /** @type {Point} */ ([to[0] - from[0], to[1] - from[1]]);
    if (!this.#placing && Math.hypot(...this.#pixels(by)) < LEAST) return;
    this.#place({ box: box ? dragged(box, edges, by) : between(from, to), isNew: !box });
  }

  /** @param {PointerEvent} event */
  #release(event) {
    if (!this.#drag) return;
    const clicked = !this.#placing && entryAt(this.#frame?.boxes ?? [], this.#pointAt(event));
    this.#keep();
    if (clicked) this.handlers.goTo(clicked);
  }

  /** While a box is being placed, no key reaches the screen. @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    if (!this.#placing || key === "Tab" || (event.ctrlKey && key !== "z") || (event.metaKey && key !== "z")) return;
    event.preventDefault();
    if (key === "Escape" || event.ctrlKey || event.metaKey) this.#place(null);
    else if (this.#drag) return;
    else if (key === "Enter") this.#keep();
    else if (ARROWS[key]) this.#nudge(this.#placing, ARROWS[key], event);
    else if (ZOOMS[key]) this.viewer.view.zoom(ZOOMS[key], this.#middleOfOutline);
  }

  /** @param {{ box: Box, isNew: boolean }} placing @param {Point} direction @param {KeyboardEvent} event */
  #nudge({ box, isNew }, [right, down], { shiftKey, altKey }) {
    const [[width, height], step] = [this.#pixels([1, 1]), altKey ? SMALL_STEP : STEP];
    const moved = dragged(box, shiftKey ? "se" : "", [(right * step) / width, (down * step) / height]);
    const isTurnedOver = shiftKey && (moved[0] !== box[0] || moved[1] !== box[1]);
    if (isTurnedOver || Math.min(...this.#pixels(moved.slice(2))) < LEAST) return;
    this.#place({ box: moved, isNew });
    const [view, { clientX, clientY }] = [this.figure.getBoundingClientRect(), this.#middleOfOutline];
    /** How far the view must follow. @param {number} at @param {number} from @param {number} to */
    const beyond = (at, from, to) => Math.max(from + NEW_SIDE - at, 0) + Math.min(to - NEW_SIDE - at, 0);
    this.viewer.view.pan(beyond(clientX, view.left, view.right), beyond(clientY, view.top, view.bottom));
  }

  get #middleOfOutline() {
    const { x, y, width, height } = this.#outline.getBoundingClientRect();
    return { clientX: x + width / 2, clientY: y + height / 2 };
  }
}
