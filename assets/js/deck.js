// The images of the Label screen: those answered, the one on show, and those fetched ahead.

import { call, preload } from "./api.js";
import { boxOf, frameName } from "./boxes.js";
import { Burst } from "./burst.js";
import { isBlind, revise, standIn } from "./cards.js";
import { outbox } from "./saving.js";
import { PROMPT_ROWS } from "./suggestions.js";

const AHEAD = 8;
const PRELOADED = 2;
const REMEMBERED = 500;

/** Boxes drawn in a row keep the same keys. @param {Card} card @param {Card} [fresh] */
const renewed = (card, fresh) =>
  Object.assign(card, card.is_borrowed && card.suggestions.length ? { decision: fresh?.decision ?? null } : fresh);

/** Not once it was answered elsewhere, or has gained boxes, unless the expert stepped back over it. @param {Card} card */
function isOpen(card) {
  const { path, frame, answer, decision } = card;
  const isReplaced = path === frame.path && frame.boxes.length > 0 && !isBlind(card);
  return answer || (!isReplaced && (!decision || decision.status === "skipped"));
}

export class Deck {
  /** @type {Card[]} */ behind = [];
  /** @type {Card | null} */ current = null;
  /** @type {Card[]} */ ahead = [];
  /** @type {Promise<void> | null} */ #fetching = null;
  /** @type {Promise<void> | null} */ #queued = null;
  /** Cards for what a burst will leave over, so that they come at once. @type {Card[]} */ #spare = [];
  /** What cards that are on their way may not know yet. @type {Change[]} */ #changes = [];
  /** Items that have ceased to be. @type {Set<string>} */ #gone = new Set();
  #drops = 0;

  /** @param {(fresh?: Card) => void} onFetched Is given the latest on the current card. */
  constructor(onFetched) {
    this.onFetched = onFetched;
  }

  advance() {
    if (this.current && !this.#gone.has(this.current.path)) {
      this.behind = [...this.behind.slice(-REMEMBERED), this.current];
    }
    this.current = this.ahead.shift() ?? null;
  }

  dropAhead() {
    this.ahead = [];
    this.#drops++;
  }

  /** Step back to `card`; the image on show comes again next. @param {Card} card */
  returnTo(card) {
    if (card === this.current) return;
    const isOther = (/** @type {Card} */ other) => other.path !== card.path;
    this.behind = this.behind.filter(isOther);
    this.ahead = this.#inHand.filter((other) => isOther(other) && !this.#gone.has(other.path));
    this.current = card;
    this.#gone.delete(card.path);
  }

  /** Show `card` out of turn. The one on show comes again next, unless it has its answer. @param {Card} card */
  goTo(card) {
    const { current } = this;
    if (card !== current && (current?.answer || current?.decision?.label) && !this.#gone.has(current.path)) {
      this.behind.push(current);
      this.current = null;
    }
    this.returnTo(card);
  }

  /** @param {Card} card */
  askNext(card) {
    this.behind = this.behind.filter(({ path }) => path !== card.path);
    this.ahead = [card, ...this.ahead.filter(({ path }) => path !== card.path)];
  }

  /** The card of an item in the same frame or burst as `near`. @param {Entry} item @param {Card} near */
  cardFor(item, near) {
    return this.find(item.path) ?? this.#spare.find(({ path }) => path === item.path) ?? standIn(near, item);
  }

  /** Tell every card what was just done. What it has answered or removed is not asked again. @param {Change} change */
  note(change) {
    this.#changes.push(change);
    for (const card of [...this.behind, ...this.#inHand, ...this.#spare]) revise(card, change);
    const { paths = [], gone, added } = change;
    if (gone) this.#gone.add(gone);
    if (added) this.#gone.delete(added.path);
    const isLeft = (/** @type {Card} */ { path }) => path !== gone && !paths.includes(path);
    this.behind = this.behind.filter(({ path }) => path !== gone);
    this.ahead = this.ahead.filter(isLeft);
    this.#spare = this.#spare.filter(isLeft);
  }

  /** Forget all about a frame whose boxes an undo or redo has changed, and show `card`. @param {Card} card */
  restartFrame(card) {
    const isOther = (/** @type {Card} */ { path }) => frameName(path) !== card.frame.path;
    this.behind = this.behind.filter(isOther);
    this.ahead = this.#inHand.filter(isOther);
    this.current = card;
    this.#spare = [];
    this.#changes = [];
    this.#gone.clear();
    this.#drops++;
  }

  /** @param {string} path */
  find(path) {
    return [...this.behind, ...this.#inHand].findLast((card) => card.path === path);
  }

  /** The card of an image that was answered before this page was opened. @param {string} path */
  async recall(path) {
    const held = [path, ...this.#inHand.map((card) => card.path)];
    return (await call("cards", { waiting: [path], held, more: 0 }).catch(() => [])).at(0);
  }

  get #inHand() {
    return this.current ? [this.current, ...this.ahead] : this.ahead;
  }

  /** Bring the waiting cards up to date and top them up. Calls that overlap share one request. @returns {Promise<void>} */
  refresh() {
    if (this.#fetching) {
      this.#queued ??= this.#fetching.then(() => {
        this.#queued = null;
        return this.refresh();
      });
      return this.#queued;
    }
    this.#fetching = this.#fetch().finally(() => {
      this.#fetching = null;
    });
    return this.#fetching;
  }

  /** @returns {Promise<void>} */
  async #fetch() {
    const paths = this.#inHand.map((card) => card.path);
    const leftOver = this.#inHand.slice(0, PRELOADED).flatMap((card) => new Burst(card).leftOver?.path ?? []);
    const spare = leftOver.filter((path) => !paths.includes(path));
    // With nothing on show, the expert may have answered any of them on another screen.
    const waiting = [...paths.slice(0, this.current ? PRELOADED + 1 : AHEAD + 1), ...spare];
    const more = Math.max(AHEAD - this.ahead.length, 0);
    const drops = this.#drops;
    const isKnown = !outbox.actions.length;
    if (isKnown) this.#changes = [];
    const along = this.#inHand.flatMap((card) => card.burst.flatMap(({ path, is_open }) => (is_open ? path : [])));
    const hand = { waiting, held: [...paths, ...along, ...outbox.unsentPaths], more };
    // The status bar reports a server that has gone, and the next change retries.
    const reply = await call("cards", hand).catch(() => null);
    if (drops !== this.#drops) return this.#fetch();
    const cards = reply ?? [];
    for (const card of cards) for (const change of this.#changes) revise(card, change);
    const changed = this.#changes.flatMap(({ paths = [], gone }) => [...paths, gone]);
    const held = new Set([...paths, ...spare, ...changed, ...this.#inHand.map((card) => card.path)]);
    const fresh = new Map(cards.map((card) => [card.path, card]));
    if (reply) this.#spare = spare.flatMap((path) => (changed.includes(path) ? [] : (fresh.get(path) ?? [])));
    const isGone = (/** @type {Card} */ { path }) =>
      reply !== null && isKnown && waiting.includes(path) && !fresh.has(path);
    const added = cards.filter((card) => !held.has(card.path));
    this.ahead = [
      // A colleague is waiting for these.
      ...added.filter((card) => card.asked_by),
      ...this.ahead
        .filter((card) => !isGone(card))
        .map((card) => renewed(card, fresh.get(card.path)))
        .filter(isOpen),
      ...added.filter((card) => !card.asked_by),
    ];
    this.#preload();
    // The one on show stays, since the next key is meant for it.
    if (this.current && boxOf(this.current.path) && reply) this.current.is_gone = isGone(this.current);
    // Another picture may have its path by now.
    this.onFetched(cards.find(({ path, id }) => path === this.current?.path && id === this.current.id));
  }

  #preload() {
    const soon = [...this.ahead.slice(0, PRELOADED), ...this.#spare];
    for (const card of [...soon, ...this.ahead]) {
      preload(card, "screen");
      if (card.frame.boxes.length) preload(card.frame, "beside");
      if (!soon.includes(card)) continue;
      for (const entry of new Burst(card).entries) preload(entry, "small");
      const examples = card.suggestions.slice(0, PROMPT_ROWS).flatMap((suggestion) => suggestion.examples);
      for (const example of examples) preload(example, "small");
    }
  }
}
