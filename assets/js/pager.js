// The grid's pages: the one on show, and the next ones fetched ahead.

import { call, preload } from "./api.js";
import { unsentPaths } from "./outbox.js";

const AHEAD = 2;

export class Pager {
  current = null;
  /** Why there is no current page: "loading", "no model" or "exhausted". */
  lack = "loading";
  #run = null;

  constructor(onPage) {
    this.onPage = onPage;
  }

  restart(filters) {
    this.current = null;
    this.lack = "loading";
    this.#run = { filters, ahead: [], passed: [], isFilling: false };
    this.fill();
  }

  /** Move on. The `passed` images do not come again until the next restart. */
  turn(passed) {
    this.#run.passed.push(...passed);
    this.current = this.#run.ahead.shift() ?? null;
    this.lack = "loading";
    this.onPage();
  }

  get hasPassed() {
    return this.#run.passed.length > 0;
  }

  async fill() {
    const run = this.#run;
    if (!run || run.isFilling) return;
    run.isFilling = true;
    while (run.ahead.length < AHEAD) {
      const held = [this.current, ...run.ahead].flatMap((page) => page?.tiles.map((tile) => tile.path) ?? []);
      const asked = { filters: run.filters, holding: [...held, ...unsentPaths()], passed: run.passed };
      const page = await call("page", asked).catch(() => null);
      if (run !== this.#run) return;
      if (!page?.tiles.length) {
        this.lack = page ? "exhausted" : "no model";
        if (!this.current) this.onPage();
        break;
      }
      if (this.current) {
        run.ahead.push(page);
        [...page.tiles, ...page.examples].forEach((picture) => preload(picture, "small"));
      } else {
        this.current = page;
        this.onPage();
      }
    }
    run.isFilling = false;
  }
}
