// Why a class is suggested: its examples beside the image, and the parts of the image that speak for it.

import { call } from "./api.js";
import { partsOf } from "./dom.js";
import { complain } from "./events.js";
import { drawSaliency } from "./saliency.js";
import { Viewer } from "./viewer.js";
import { spoken } from "./words.js";

const PAUSE_MS = 3000;

export class Reasons {
  /** @type {Parts<"caption" | "comparison" | "comparisonCaption"> & { saliency: HTMLCanvasElement }} */ #part;
  /** @type {Question | null} */ #explained = null;
  #caption = "";
  #isPrepared = false;
  #pause = 0;

  /** @param {HTMLElement} root @param {HTMLImageElement} image */
  constructor(root, image) {
    this.#part = partsOf(root);
    this.image = image;
    this.comparison = new Viewer(this.#part.comparison);
  }

  get isOpen() {
    return Boolean(this.#explained) || !this.#part.comparison.hidden;
  }

  /** Back to the plain image, with this caption. */
  clear(caption = this.#caption) {
    const part = this.#part;
    this.#explained = null;
    part.saliency.hidden = part.comparison.hidden = true;
    part.caption.textContent = this.#caption = caption;
  }

  /** The first explanation would wait seconds for its libraries, so they are loaded in a pause. */
  prepareLater() {
    clearTimeout(this.#pause);
    if (this.#isPrepared) return;
    this.#pause = setTimeout(() => {
      this.#isPrepared = true;
      call("why/prepare", {}).catch(() => null);
    }, PAUSE_MS);
  }

  /** @param {Picture} example @param {string} label */
  compare(example, label) {
    const part = this.#part;
    part.comparison.hidden = false;
    part.comparisonCaption.textContent = `${label}: ${spoken(example.path)}`;
    this.comparison.show(example);
  }

  /** Asking the same again hides the answer. @param {Question} question */
  async explain(question) {
    const part = this.#part;
    if (!this.image.naturalWidth) return;
    if (JSON.stringify(question) === JSON.stringify(this.#explained)) return this.clear();
    this.#explained = question;
    part.caption.textContent = "Working out why…";
    const weights = await call("why", question).catch(complain);
    if (this.#explained !== question) return;
    if (!weights) return this.clear();
    drawSaliency(part.saliency, this.image, weights);
    const contrast = question.rather_than ? ` rather than ${question.rather_than}` : "";
    part.caption.textContent = `The outlined parts speak for ${question.label}${contrast}. Esc hides this.`;
  }
}
