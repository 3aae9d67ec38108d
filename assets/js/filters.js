// The Grid's filter form. Whatever narrows the view is on show in it, with its own way out.

import { call } from "./api.js";
import { hit, make, offer } from "./dom.js";
import { classNames } from "./overview.js";
import { counted, naturally, spoken } from "./words.js";

/** @param {Wanted} wanted @returns {Filters} */
export function forServer({ column, value, min_confidence, max_confidence, ...others }) {
  const shares = {
    min_confidence: Number(min_confidence || 0) / 100,
    max_confidence: Number(max_confidence || 100) / 100,
  };
  return { ...others, ...shares, column: column && value ? [column, value] : null };
}

export class FilterForm {
  /** @type {Narrowing} */
  narrowing = {};
  /** @type {Routes["filters"][1]} */
  #choices = { folder: [], annotator: [], column: [] };

  /** @param {HTMLFormElement} form @param {HTMLElement} chips @param {() => void} onChange */
  constructor(form, chips, onChange) {
    this.form = form;
    this.chips = chips;
    this.onChange = onChange;
    form.onsubmit = (event) => event.preventDefault();
    form.label.onfocus = () => this.loadChoices();
    form.onchange = (event) => {
      hit(event, "select")?.blur();
      if (event.target === form.column) form.value.value = "";
      this.#draw(this.wanted);
      onChange();
    };
  }

  /** @returns {Wanted} */
  get wanted() {
    return { ...Object.fromEntries(new FormData(this.form)), ...this.narrowing };
  }

  /** @param {Wanted} wanted */
  set({ like, among, mistaken_for, site, ...fields }) {
    this.form.reset();
    this.narrowing = { like, among, mistaken_for, site };
    this.#draw(fields);
    for (const [name, value] of Object.entries(fields)) {
      const field = this.form.elements.namedItem(name);
      if (field && value) Object.assign(field, { value });
    }
    this.form.showing.value ||= "suggested";
  }

  async loadChoices() {
    this.#choices = await call("filters").catch(() => this.#choices);
    this.#draw(this.wanted);
  }

  /** @param {Wanted} wanted */
  #draw(wanted) {
    const { folder, annotator, column: cells } = this.#choices;
    const column = cells.map(([name]) => name);
    const value = cells.filter(([name]) => name === wanted.column).map((cell) => cell[1]);
    for (const [name, values] of Object.entries({ label: classNames(), folder, annotator, column, value })) {
      const chosen = wanted[/** @type {Field} */ (name)] ?? "";
      const all = [...new Set([...values, chosen])].filter(Boolean).sort(naturally);
      offer(this.form[name], all, chosen);
      this.form[name].hidden = name !== "label" && !all.length;
    }
    const { like, among, mistaken_for, site } = this.narrowing;
    const words = {
      like: like && `Like ${spoken(like)}`,
      among: among && `Only ${counted(among.length, "chosen image")}`,
      mistaken_for: mistaken_for && `May be ${mistaken_for}`,
      site: site && `At ${site}`,
    };
    const chips = Object.entries(words).flatMap(([name, text]) => (text ? this.#chip(name, text) : []));
    this.chips.replaceChildren(...chips);
  }

  /** @param {string} name @param {string} text */
  #chip(name, text) {
    const onclick = () => {
      this.set({ ...this.wanted, [name]: undefined });
      this.onChange();
    };
    return make("button", { type: "button", className: "chip", title: "Remove this filter", onclick }, text);
  }
}
