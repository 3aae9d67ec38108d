// One large image with zoom and pan. The full resolution is fetched on the first zoom.

import { imageUrl } from "./api.js";

const MOST_ZOOM = 40;

export class Viewer {
  constructor(frame) {
    this.frame = frame;
    this.layer = frame.querySelector(".layer");
    this.image = frame.querySelector("img");
    this.reset();
    frame.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), event);
    };
    frame.ondblclick = (event) => (this.scale > 1 ? this.reset() : this.zoom(3, event));
    this.layer.onpointerdown = (event) => this.layer.setPointerCapture(event.pointerId);
    this.layer.onpointermove = (event) => event.buttons && this.pan(event.movementX, event.movementY);
  }

  show(picture) {
    this.picture = picture;
    this.reset();
    this.image.dataset.path = picture.path;
    this.#load("screen");
  }

  /** False while the browser may still be showing the picture before. */
  get isReady() {
    return this.size === "full" || (this.image.complete && this.image.naturalWidth > 0);
  }

  reset() {
    this.#place(1, 0, 0);
  }

  zoom(factor, pointer) {
    const box = this.frame.getBoundingClientRect();
    const [x, y] = pointer ? [pointer.clientX - box.x, pointer.clientY - box.y] : [box.width / 2, box.height / 2];
    const scale = Math.min(Math.max(this.scale * factor, 1), MOST_ZOOM);
    const change = scale / this.scale;
    this.#place(scale, x - (x - this.x) * change, y - (y - this.y) * change);
    if (scale > 1 && this.size === "screen" && this.isReady) this.#load("full");
  }

  pan(right, down) {
    this.#place(this.scale, this.x + right, this.y + down);
  }

  #load(size) {
    this.size = size;
    // The fragment gives identical files different addresses without a second download.
    this.image.src = `${imageUrl(this.picture, size)}#${encodeURIComponent(this.picture.path)}`;
  }

  #place(scale, x, y) {
    const within = (offset, side) => Math.min(0, Math.max(offset, side * (1 - scale)));
    this.scale = scale;
    this.x = x && within(x, this.frame.clientWidth);
    this.y = y && within(y, this.frame.clientHeight);
    this.layer.style.transform = `translate(${this.x}px, ${this.y}px) scale(${scale})`;
  }
}
