// One large image with zoom and pan. The full resolution is fetched on the first zoom.

import { imageUrl } from "./api.js";
import { make } from "./dom.js";
import { spoken } from "./words.js";
import { Zoom } from "./zoom.js";

/** The fragment gives identical files different addresses without a second download. @type {typeof imageUrl} */
const address = (picture, size) => `${imageUrl(picture, size)}#${encodeURIComponent(picture.path)}`;

export class Viewer {
  /** The picture on show, until its full resolution has been asked for. @type {Picture | null} */
  #coarse = null;

  /** @param {HTMLElement} frame @param {(scale: number) => void} [onZoom] */
  constructor(frame, onZoom) {
    const [image] = frame.getElementsByTagName("img");
    const layer = /** @type {HTMLElement} */ (image.parentElement);
    this.image = image;
    /** @type {Zoom} */
    this.view = new Zoom(frame, () => {
      const { x, y, scale } = this.view;
      layer.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
      onZoom?.(scale);
      if (scale > 1) this.sharpen();
    });
    frame.ondblclick = (event) => (this.view.scale > 1 ? this.view.reset() : this.view.zoom(3, event));
    layer.onpointerdown = (event) => layer.setPointerCapture(event.pointerId);
    layer.onpointermove = (event) => event.buttons && this.view.pan(event.movementX, event.movementY);
  }

  /** @param {Picture} picture @param {{ keepsZoom?: boolean, size?: Size }} [options] */
  show(picture, { keepsZoom = false, size = "screen" } = {}) {
    this.#coarse = picture;
    this.image.dataset.path = picture.path;
    this.image.src = address(picture, size);
    if (!keepsZoom) this.view.reset();
    else if (this.view.scale > 1) this.sharpen();
  }

  get isBroken() {
    return this.image.complete && !this.image.naturalWidth;
  }

  /** The picture is swapped only once the full one has arrived, so a failure leaves it on show. */
  async sharpen() {
    const [picture, shown] = [this.#coarse, this.image.src];
    if (!picture) return;
    this.#coarse = null;
    const full = make("img", { src: address(picture, "full") });
    await full.decode().catch(() => null);
    if (this.image.src !== shown) return;
    if (full.naturalWidth) this.image.src = full.src;
    else this.#coarse = picture;
  }
}

/** Open a picture over the screen. @param {Picture} picture @param {string} caption @param {HTMLElement} within */
export function lookClosely(picture, caption, within) {
  const layer = make("div", { className: "layer" }, make("img", { alt: spoken(picture.path), draggable: false }));
  const close = make("button", { className: "close", onclick: () => dialog.close() }, "Close ", make("kbd", {}, "Esc"));
  const figure = make("figure", { className: "viewer" }, layer, make("figcaption", {}, caption), close);
  const dialog = make("dialog", { className: "closeup", ariaLabel: "A close look" }, figure);
  const holder = make("div", { className: "fieldmark" }, dialog);
  dialog.onclose = () => holder.remove();
  // Outside the screen's own markup, which the server may replace meanwhile.
  within.closest(".contain")?.append(holder);
  dialog.showModal();
  new Viewer(figure).show(picture);
}
