// The images of the Label screen: those answered, the one on show, and those fetched ahead.

import { call, preload } from "./api.js";
import { outbox } from "./saving.js";
import { PROMPT_ROWS } from "./suggestions.js";

const AHEAD = 8;
const PRELOADED = 2;
const REMEMBERED = 500;

export class Deck {
  /** @type {Card[]} */ behind = [];
  /** @type {Card | null} */ current = null;
  /** @type {Card[]} */ ahead = [];
  /** @type {Promise<void> | null} */ #fetching = null;
  /** @type {Promise<void> | null} */ #queued = null;
  #drops = 0;

  /** @param {(fresh?: Card) => void} onFetched Is given the latest on the current card. */
  constructor(onFetched) {
    this.onFetched = onFetched;
  }

  advance() {
    if (this.current) this.behind = [...this.behind.slice(-REMEMBERED), this.current];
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
    this.ahead = this.#inHand.filter(isOther);
    this.current = card;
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
    // With nothing on show, the expert may have answered any of them on another screen.
    const waiting = paths.slice(0, this.current ? PRELOADED + 1 : AHEAD + 1);
    const more = Math.max(AHEAD - this.ahead.length, 0);
    const drops = this.#drops;
    // The status bar reports a server that has gone, and the next change retries.
    const cards = await call("cards", { waiting, held: [...paths, ...outbox.unsentPaths], more }).catch(() => []);
    if (drops !== this.#drops) return this.#fetch();
    const held = new Set([...paths, this.current?.path, ...this.ahead.map((card) => card.path)]);
    const fresh = new Map(cards.map((card) => [card.path, card]));
    // A card is dropped once it has been answered elsewhere, unless the expert stepped back over it.
    const isOpen = (/** @type {Card} */ card) => card.answer || !card.decision || card.decision.status === "skipped";
    const added = cards.filter((card) => !held.has(card.path));
    this.ahead = [
      // A colleague is waiting for these.
      ...added.filter((card) => card.asked_by),
      ...this.ahead.map((card) => Object.assign(card, fresh.get(card.path))).filter(isOpen),
      ...added.filter((card) => !card.asked_by),
    ];
    for (const card of this.ahead) preload(card, "screen");
    for (const card of this.ahead.slice(0, PRELOADED)) {
      const examples = card.suggestions.slice(0, PROMPT_ROWS).flatMap((suggestion) => suggestion.examples);
      for (const example of examples) preload(example, "small");
    }
    // Another picture may have its path by now.
    this.onFetched(cards.find(({ path, id }) => path === this.current?.path && id === this.current.id));
  }
}
