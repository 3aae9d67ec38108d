// The Grid's pages: those left behind, the one on show, and the next ones fetched ahead.

import { call, preload } from "./api.js";
import { outbox } from "./saving.js";

const AHEAD = 2;

/** @param {Page} page */
const pathsOn = (page) => page.tiles.map((tile) => tile.path);

/** Serves one set of filters. */
export class Pager {
  /** @type {Page[]} */
  pages = [];
  place = 0;
  isReplaced = false;
  /** Why there is no current page. @type {"loading" | "no model" | "exhausted"} */
  lack = "loading";
  /** Images that do not come again. @type {Set<string>} */
  #passed = new Set();
  #isFilling = false;

  /** @param {Filters} filters @param {() => void} onPage */
  constructor(filters, onPage) {
    this.filters = filters;
    this.onPage = onPage;
  }

  /** @returns {Page | undefined} */
  get current() {
    return this.pages[this.place];
  }

  /** Keep the current page's images off later pages. */
  pass() {
    for (const path of this.pages.slice(this.place, this.place + 1).flatMap(pathsOn)) this.#passed.add(path);
  }

  /** @param {number} place */
  turnTo(place) {
    this.place = Math.min(Math.max(place, 0), this.pages.length);
    this.lack = "loading";
    this.onPage();
  }

  /** Ask again where the current page's images stand. */
  async update() {
    const page = this.current;
    if (!page) return;
    const holding = this.pages.slice(this.place + 1).flatMap(pathsOn);
    const filters = { showing: "all", among: pathsOn(page) };
    const found = await call("page", { filters, holding, passed: outbox.unsentPaths }).catch(() => null);
    const fresh = new Map(found?.tiles.map((tile) => [tile.path, tile]));
    for (const tile of page.tiles) Object.assign(tile, fresh.get(tile.path));
    if (page === this.current && !this.isReplaced) this.onPage();
  }

  async fill() {
    if (this.#isFilling) return;
    this.#isFilling = true;
    while (this.pages.length <= this.place + AHEAD) {
      const holding = [...this.pages.slice(this.place).flatMap(pathsOn), ...outbox.unsentPaths];
      const page = await call("page", { filters: this.filters, holding, passed: [...this.#passed] }).catch(() => null);
      if (this.isReplaced) return;
      const wasLacking = !this.current;
      if (page?.tiles.length) {
        this.pages.push(page);
        for (const picture of [...page.tiles, ...page.examples]) preload(picture, "small");
      } else this.lack = page ? "exhausted" : "no model";
      if (wasLacking) this.onPage();
      if (!page?.tiles.length) break;
    }
    this.#isFilling = false;
  }
}
