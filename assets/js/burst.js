// Which frames of a burst an answer goes to. In a project with boxes, its "frames" are boxes.

import { boxOf } from "./boxes.js";

/** More would be too small to judge. */
export const MOST_SHOWN = 20;

/** A card's burst as it was put on show. From then on, only the expert adds to what an answer goes to. */
export class Burst {
  /** @type {Entry[]} */ entries = [];
  /** The paths that are left out. @type {Set<string>} */ #marks = new Set();

  /** @param {Card} card */
  constructor(card) {
    this.card = card;
    const own = card.burst.findIndex(({ path }) => path === card.path);
    const first = Math.max(Math.min(own - MOST_SHOWN / 2, card.burst.length - MOST_SHOWN), 0);
    if (own >= 0 && card.burst.length > 1) this.entries = card.burst.slice(first, first + MOST_SHOWN);
    for (const entry of this.entries) {
      // The model has not compared a new box, and a box says nothing of a frame without one.
      const differs = entry.differs || card.is_borrowed || !boxOf(entry.path) !== !boxOf(card.path);
      const isAnswered = Boolean(card.answer || card.decision?.label);
      const atFirst = isAnswered ? !card.along?.includes(entry.path) : differs;
      if (card.marks?.get(entry.path) ?? atFirst) this.#marks.add(entry.path);
    }
  }

  /** @param {Entry} entry @returns {"own" | "in" | "out" | "settled"} */
  standing(entry) {
    if (entry.path === this.card.path) return "own";
    // Going back to an answer corrects all of it.
    const own = this.entries.find(({ path }) => path === this.card.path);
    const isCorrected = this.card.along?.includes(entry.path) && entry.label === own?.label;
    if (!entry.is_open && !isCorrected) return "settled";
    return this.#marks.has(entry.path) ? "out" : "in";
  }

  /** @param {string[]} standings */
  those(...standings) {
    return this.entries.filter((entry) => standings.includes(this.standing(entry)));
  }

  /** Switch a frame's mark. The card's own frame switches all the others. @param {Entry} entry */
  toggle(entry) {
    const isOwn = this.standing(entry) === "own";
    const leavesOut = isOwn ? this.those("in").length > 0 : !this.#marks.has(entry.path);
    for (const { path } of isOwn ? this.entries : [entry]) this.#marks[leavesOut ? "add" : "delete"](path);
  }

  /** The card comes back as it was left. */
  keepMarks() {
    this.card.marks = new Map(this.those("in", "out").map(({ path }) => [path, this.#marks.has(path)]));
  }

  /** Take in what was answered elsewhere meanwhile. */
  update() {
    const now = new Map(this.card.burst.map((entry) => [entry.path, entry]));
    for (const { path } of this.those("settled")) this.#marks.add(path);
    this.entries = this.entries.map((entry) => now.get(entry.path) ?? { ...entry, is_open: false });
  }

  /** The first frame that still needs an answer once the unmarked ones have theirs. */
  get leftOver() {
    const answered = new Set([this.card, ...this.those("in")].map(({ path }) => path));
    return this.card.burst.find(({ path, is_open }) => is_open && !answered.has(path));
  }
}
