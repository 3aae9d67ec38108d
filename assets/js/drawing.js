// Boxes on the Label screen: drawing, moving and deleting them, and going from one to another.

import { boxIn, boxOf, frameName } from "./boxes.js";
import { frameFor, isBlind, standIn } from "./cards.js";
import { partsOf } from "./dom.js";
import { say } from "./events.js";
import { FrameView } from "./frame.js";
import { send } from "./saving.js";
import { spoken } from "./words.js";

/**
 * @typedef {object} Screen
 * @property {import("./deck.js").Deck} deck
 * @property {() => Picture | undefined} large The item on show: the card's, or another of its burst.
 * @property {(card: Card) => Card} lend Give a new box suggestions.
 * @property {() => boolean} isSeen
 * @property {() => void} show Show the deck's current card.
 * @property {() => void} onResize The frame was enlarged, or made small again.
 */

export class Drawing {
  /** The path of the frame that is enlarged to draw on. @type {string | null} */
  enlarged = null;
  /** @type {Parts<"stage" | "frame" | "frameCaption" | "drawBar", "draw" | "addBox" | "moveBox" | "erase" | "eraseHere" | "done">} */
  #part;

  /** @param {HTMLElement} root @param {Screen} screen */
  constructor(root, screen) {
    this.screen = screen;
    this.#part = partsOf(root);
    const part = this.#part;
    this.view = new FrameView(part.frame, {
      draw: (box) => this.#draw(box),
      move: (box) => this.#move(box),
      goTo: (entry) => this.#goTo(entry),
    });
    part.draw.onclick = part.done.onclick = () => this.toggle();
    part.addBox.onclick = () => this.#placeByKeys(true);
    part.moveBox.onclick = () => this.#placeByKeys(false);
    part.erase.onclick = part.eraseHere.onclick = () => this.erase();
  }

  get keys() {
    return {
      "Alt+b": () => this.toggle(),
      "Alt+a": () => this.#placeByKeys(true),
      "Alt+m": () => this.#placeByKeys(false),
      "Alt+x": () => this.erase(),
      "Alt+ArrowDown": () => this.#step(1),
      "Alt+ArrowUp": () => this.#step(-1),
    };
  }

  /** Show the frame of the item on show, if it has boxes or is enlarged. */
  show() {
    const [part, on] = [this.#part, this.#onShow];
    if (!on) return;
    const { item, frame, isFixed } = on;
    if (frame.path !== this.enlarged || isFixed) this.enlarged = null;
    const isBox = Boolean(boxOf(item.path));
    part.stage.classList.toggle("drawing", Boolean(this.enlarged));
    part.drawBar.hidden = !this.enlarged;
    part.frame.hidden = !(this.enlarged || frame.boxes.length);
    part.draw.disabled = isFixed;
    part.moveBox.disabled = part.erase.disabled = !isBox;
    part.eraseHere.hidden = !isBox || isFixed;
    if (part.frame.hidden) return;
    part.frameCaption.textContent = frame.path;
    this.view.show(frame, item.path, isFixed);
    if (this.enlarged) this.view.viewer.sharpen();
  }

  toggle() {
    const on = this.#onShow;
    if (!on) return;
    if (on.isFixed) return say("Boxes cannot be changed during a check or a second opinion.");
    this.enlarged = this.enlarged ? null : on.frame.path;
    this.view.viewer.view.reset();
    if (this.enlarged && on.item.path !== on.card.path) this.#goTo(on.item);
    else this.screen.onResize();
  }

  erase() {
    const on = this.#onShow;
    if (!on || on.isFixed || !boxOf(on.item.path) || !this.screen.isSeen()) return;
    const { card, item, frame } = on;
    const { deck } = this.screen;
    const others = frame.boxes.filter(({ path }) => path !== item.path);
    this.#send({ kind: "erase", paths: [item.path] }, item, { gone: item.path });
    say(`Deleted ${spoken(item.path)}`);
    // The strip shows one box fewer, and the question stays.
    if (item.path !== card.path && others.length) return this.screen.show();
    const next = others.length ? (others.find(({ label }) => !label) ?? (this.enlarged && others.at(-1))) : frame;
    if (next) deck.goTo(deck.cardFor(next, card));
    else deck.advance();
    this.screen.show();
  }

  get #onShow() {
    const [card, item] = [this.screen.deck.current, this.screen.large()];
    // The other boxes' labels, and their suggestions, would sway a blind answer.
    return card && item && { card, item, frame: frameFor(card, item), isFixed: isBlind(card) };
  }

  /** @param {boolean} isNew */
  #placeByKeys(isNew) {
    if (!isNew && !boxOf(this.screen.large()?.path ?? "")) return;
    if (!this.enlarged) this.toggle();
    const { image } = this.view.viewer;
    if (!this.enlarged) return;
    if (image.complete) this.view.placeByKeys(isNew);
    else image.addEventListener("load", () => this.enlarged && this.view.placeByKeys(isNew), { once: true });
  }

  /** @param {Box} box */
  #draw(box) {
    const on = this.#onShow;
    if (!on) return;
    const { card, frame } = on;
    const { deck } = this.screen;
    const added = boxIn(frame, box);
    if (frame.boxes.some(({ path }) => path === added.path)) return this.#goTo(added);
    // A frame with boxes is no longer asked about, so the rest of its burst takes its turn.
    const isReplaced = card.path === frame.path;
    const rest = isReplaced && card.burst.find(({ path, is_open }) => is_open && path !== frame.path);
    deck.goTo(this.screen.lend(standIn(card, added)));
    if (rest) deck.askNext(deck.cardFor(rest, card));
    this.#send({ kind: "draw", paths: [frame.path], box: added.box }, frame, { added, gone: frame.path });
    say(`Drew ${spoken(added.path)}`);
    this.screen.show();
  }

  /** @param {Box} box */
  #move(box) {
    const on = this.#onShow;
    if (!on) return;
    const { card, item, frame } = on;
    const { deck } = this.screen;
    const to = boxIn(frame, box);
    if (frame.boxes.some(({ path }) => path === to.path)) return;
    const added = { ...frame.boxes.find(({ path }) => path === item.path), ...to };
    // It is the same animal, so its suggestions stay.
    deck.goTo({ ...deck.cardFor(item, card), path: to.path, id: to.id, burst: [] });
    this.#send({ kind: "move", paths: [item.path], box: to.box }, item, { added, gone: item.path });
    say(`Moved ${spoken(to.path)}`);
    this.screen.show();
  }

  /** @param {Action} action @param {Picture} about @param {Change} change */
  #send(action, about, change) {
    const { deck } = this.screen;
    send({ ...action, pictures: { [about.path]: about.id } }).then(() => deck.refresh());
    deck.note(change);
  }

  /** @param {Entry} entry */
  #goTo(entry) {
    const { deck } = this.screen;
    if (!deck.current || (entry.path === deck.current.path && entry.path === this.screen.large()?.path)) return;
    deck.goTo(deck.cardFor(entry, deck.current));
    this.screen.show();
    deck.refresh();
  }

  /** Go to the next box of the frame, from left to right. @param {number} by */
  #step(by) {
    const on = this.#onShow;
    if (!on || on.isFixed) return;
    const left = (/** @type {Entry} */ { path }) => boxOf(path)?.[0] ?? 0;
    const boxes = on.frame.boxes.toSorted((a, b) => left(a) - left(b));
    const next = boxes.at((boxes.findIndex(({ path }) => path === on.item.path) + by) % boxes.length);
    if (next) this.#goTo(next);
  }

  /** Whether this card belongs to the enlarged frame. @param {Card} [card] */
  holds(card) {
    return Boolean(card && frameName(card.path) === this.enlarged);
  }
}
