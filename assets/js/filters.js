// The grid's filter form.

import { call } from "./api.js";
import { make } from "./dom.js";
import { overview } from "./overview.js";

export class FilterForm {
  /** Filters that other screens set and that have no field: `like`, `among` and `mistaken_for`. */
  extra = {};

  constructor(form, onChange) {
    this.form = form;
    form.onsubmit = (event) => event.preventDefault();
    form.onchange = (event) => {
      if (event.target.matches("select")) event.target.blur();
      onChange();
    };
  }

  get values() {
    const values = Object.fromEntries(new FormData(this.form));
    const share = (text, otherwise) => (text === "" ? otherwise : text / 100);
    const confidence = { min_confidence: share(values.min_confidence, 0), max_confidence: share(values.max_confidence, 1) };
    return { ...values, ...confidence, column: values.column ? JSON.parse(values.column) : null, ...this.extra };
  }

  set({ like, among, mistaken_for, ...fields }) {
    this.form.reset();
    this.extra = { like, among, mistaken_for };
    this.#offer("label", [fields.label].filter(Boolean));
    for (const [name, value] of Object.entries(fields)) this.form.elements[name].value = value ?? "";
  }

  async loadChoices() {
    this.#offer("label", overview.class_list.map(({ name }) => name).sort((a, b) => a.localeCompare(b)));
    const { column = [], ...choices } = await call("filters").catch(() => ({}));
    for (const [name, values] of Object.entries(choices)) this.#offer(name, values);
    this.form.elements.column.hidden = !column.length;
    this.#offer("column", column.map((cell) => JSON.stringify(cell)), (cell) => JSON.parse(cell).join(": "));
  }

  #offer(name, values, wording = (value) => value) {
    const select = this.form.elements[name];
    const chosen = select.value;
    const all = new Set([...values, chosen].filter(Boolean));
    select.replaceChildren(select.options[0], ...[...all].map((value) => make("option", { value }, wording(value))));
    select.value = chosen;
  }
}
