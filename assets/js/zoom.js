// Zoom and pan within a frame, for a large image and for the map.

const MOST_ZOOM = 40;

export class Zoom {
  scale = 1;
  x = 0;
  y = 0;

  /** @param {HTMLElement} frame @param {() => void} onChange */
  constructor(frame, onChange) {
    this.frame = frame;
    this.onChange = onChange;
    frame.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), event);
    };
  }

  reset() {
    this.#place(1, 0, 0);
  }

  /** @param {number} factor @param {{ clientX: number, clientY: number }} [pointer] */
  zoom(factor, pointer) {
    const box = this.frame.getBoundingClientRect();
    const [x, y] = pointer ? [pointer.clientX - box.x, pointer.clientY - box.y] : [box.width / 2, box.height / 2];
    const scale = Math.min(Math.max(this.scale * factor, 1), MOST_ZOOM);
    const change = scale / this.scale;
    this.#place(scale, x - (x - this.x) * change, y - (y - this.y) * change);
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    this.#place(this.scale, this.x + right, this.y + down);
  }

  /** @param {number} scale @param {number} x @param {number} y */
  #place(scale, x, y) {
    this.scale = scale;
    // Reading the frame's size forces a layout, which a reset must not.
    this.x = x && Math.min(0, Math.max(x, this.frame.clientWidth * (1 - scale)));
    this.y = y && Math.min(0, Math.max(y, this.frame.clientHeight * (1 - scale)));
    this.onChange();
  }
}
