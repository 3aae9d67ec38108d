// Which places of a page are marked, and where the cursor is.

export class Marking {
  cursor = -1;
  /** @type {{ from: number, before: Set<number>, marks: boolean } | null} */
  #drag = null;

  /** @param {number} count @param {Set<number>} marked */
  constructor(count, marked = new Set()) {
    this.places = [...Array(count).keys()];
    this.marked = marked;
  }

  /** @param {boolean} isMarked */
  setAll(isMarked) {
    this.marked = new Set(isMarked ? this.places : []);
  }

  /** @param {number} by */
  move(by) {
    this.cursor = Math.min(this.cursor < 0 ? 0 : Math.max(this.cursor + by, 0), this.places.length - 1);
  }

  toggle() {
    this.move(0);
    if (this.cursor >= 0 && !this.marked.delete(this.cursor)) this.marked.add(this.cursor);
  }

  /** Mark the run from the cursor. @param {number} to */
  extend(to) {
    const from = Math.max(this.cursor, 0);
    for (const place of this.places.slice(Math.min(from, to), Math.max(from, to) + 1)) this.marked.add(place);
    this.cursor = to;
  }

  /** Toggle a place, and begin a drag that does the same to others. @param {number} place */
  press(place) {
    this.#drag = { from: place, before: new Set(this.marked), marks: !this.marked.has(place) };
    this.cursor = place;
    this.toggle();
  }

  /** Cover the rectangle from where the drag began. @param {number} to @param {number} columns */
  sweep(to, columns) {
    if (!this.#drag) return;
    const { from, before, marks } = this.#drag;
    /** @param {(place: number) => number} of @returns {(place: number) => boolean} */
    const between = (of) => (place) => (of(place) - of(from)) * (of(place) - of(to)) <= 0;
    const swept = this.places
      .filter(between((place) => place % columns))
      .filter(between((place) => Math.floor(place / columns)));
    this.marked = new Set(marks ? [...before, ...swept] : [...before].filter((place) => !swept.includes(place)));
  }

  release() {
    this.#drag = null;
  }
}
