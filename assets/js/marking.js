// Marking tiles by click, shift-click, drag and keyboard.

export class Marking {
  constructor(container, onChange) {
    this.container = container;
    this.onChange = onChange;
    this.reset();
    const placeOf = (event) => this.tiles.indexOf(event.target.closest(".tile"));
    container.onpointerdown = (event) => {
      const place = placeOf(event);
      if (place < 0 || event.button) return;
      if (event.shiftKey) {
        const [first, last] = [Math.max(this.cursor, 0), place].sort((a, b) => a - b);
        for (let between = first; between <= last; between++) this.marked.add(between);
      } else {
        this.drag = { from: place, before: new Set(this.marked), marks: !this.marked.has(place) };
        this.#sweep(place);
      }
      this.cursor = place;
      this.#draw();
    };
    container.onpointerover = (event) => {
      if (!event.buttons) this.drag = null;
      if (this.drag && placeOf(event) >= 0) this.#sweep(placeOf(event));
    };
    addEventListener("pointerup", () => (this.drag = null));
  }

  get tiles() {
    return [...this.container.children];
  }

  get columns() {
    return getComputedStyle(this.container).gridTemplateColumns.split(" ").length;
  }

  reset() {
    this.marked = new Set();
    this.cursor = -1;
    this.drag = null;
  }

  setAll(isMarked) {
    this.marked = new Set(isMarked ? this.tiles.keys() : []);
    this.#draw();
  }

  move(by) {
    this.cursor = this.cursor < 0 ? 0 : Math.min(Math.max(this.cursor + by, 0), this.tiles.length - 1);
    this.tiles[this.cursor]?.scrollIntoView({ block: "nearest" });
    this.#draw();
  }

  toggle() {
    if (this.cursor < 0) this.move(0);
    if (!this.marked.delete(this.cursor) && this.tiles.length) this.marked.add(this.cursor);
    this.#draw();
  }

  /** Mark, or unmark, the rectangle between where the drag began and `to`. */
  #sweep(to) {
    const { from, before, marks } = this.drag;
    const columns = this.columns;
    const between = (of) => (place) => (of(place) - of(from)) * (of(place) - of(to)) <= 0;
    const swept = [...this.tiles.keys()]
      .filter(between((place) => place % columns))
      .filter(between((place) => Math.floor(place / columns)));
    this.marked = new Set(marks ? [...before, ...swept] : [...before].filter((place) => !swept.includes(place)));
    this.#draw();
  }

  #draw() {
    this.tiles.forEach((tile, place) => {
      tile.ariaSelected = String(this.marked.has(place));
      tile.classList.toggle("cursor", place === this.cursor);
    });
    this.onChange();
  }
}
