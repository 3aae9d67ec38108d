// The images of the Label screen: those answered, the one on show, and those fetched ahead.

import { call, preload } from "./api.js";
import { unsentPaths } from "./outbox.js";
import { PROMPT_ROWS } from "./suggestions.js";

const AHEAD = 8;
const PRELOADED = 2;
const REMEMBERED = 500;

export class Deck {
  behind = [];
  current = null;
  ahead = [];
  #fetching = null;
  #queued = null;
  #drops = 0;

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

  /** Step back to `card`; the image on show comes again next. */
  returnTo(card) {
    if (card === this.current) return;
    const others = (cards) => cards.filter((other) => other && other.path !== card.path);
    this.behind = others(this.behind);
    this.ahead = others([this.current, ...this.ahead]);
    this.current = card;
  }

  /** Bring the waiting cards up to date and top them up. Calls that overlap share one request. */
  refresh() {
    if (this.#fetching) {
      this.#queued ??= this.#fetching.then(() => ((this.#queued = null), this.refresh()));
      return this.#queued;
    }
    this.#fetching = this.#fetch().finally(() => (this.#fetching = null));
    return this.#fetching;
  }

  async #fetch() {
    const paths = [this.current, ...this.ahead].filter(Boolean).map((card) => card.path);
    // With nothing on show, the expert may have answered any of them on another screen.
    const waiting = paths.slice(0, this.current ? PRELOADED + 1 : AHEAD + 1);
    const more = Math.max(AHEAD - this.ahead.length, 0);
    const drops = this.#drops;
    // The status bar reports a server that has gone, and the next change retries.
    const cards = await call("cards", { waiting, held: [...paths, ...unsentPaths()], more }).catch(() => []);
    if (drops !== this.#drops) return this.#fetch();
    const held = new Set([...paths, this.current?.path, ...this.ahead.map((card) => card.path)]);
    const fresh = new Map(cards.map((card) => [card.path, card]));
    // A card is dropped once it has been answered elsewhere, unless the expert stepped back over it.
    const isOpen = (card) => card.answer || !card.decision || card.decision.status === "skipped";
    this.ahead = [
      ...this.ahead.map((card) => Object.assign(card, fresh.get(card.path))).filter(isOpen),
      ...cards.filter((card) => !held.has(card.path)),
    ];
    this.ahead.forEach((card) => preload(card, "screen"));
    for (const card of this.ahead.slice(0, PRELOADED)) {
      card.suggestions.slice(0, PROMPT_ROWS).forEach(({ examples }) => examples.forEach((e) => preload(e, "small")));
    }
    this.onFetched(fresh.get(this.current?.path));
  }
}
