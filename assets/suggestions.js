// The ranked classes beside the image, each with its nearest labelled examples.

import { imageUrl } from "./api.js";
import { make, percent } from "./dom.js";

function row(key, label, probability, choose, ...more) {
  const bar = make("span", { className: "bar" });
  bar.style.setProperty("--share", `${100 * probability}%`);
  const name = make("span", { className: "name" }, label);
  const button = make(
    "button",
    { className: "choice", onclick: () => choose(label) },
    make("kbd", {}, String(key)),
    name,
    make("span", { className: "probability" }, percent(probability)),
    bar,
  );
  return make("li", {}, button, ...more);
}

export function suggestionRows(card, { choose, compare, explain }) {
  return card.suggestions.map(({ label, probability, description, examples }, place) => {
    const thumbnails = examples.map((example) =>
      make("img", {
        src: imageUrl(example, "small"),
        alt: `Example of ${label}`,
        title: `Compare with ${example.path}`,
        loading: place < 4 ? "eager" : "lazy",
        decoding: "async",
        onclick: () => compare(example, label),
      }),
    );
    const why = make("button", { className: "quiet", onclick: () => explain(place, false) }, "Why?");
    const versus = card.suggestions.length > 1 && make(
      "button",
      { className: "quiet", onclick: () => explain(place, true) },
      `Why not ${place ? 1 : 2}?`,
    );
    const reasons = make("div", { className: "reasons" }, why, versus);
    const note = description && make("p", { className: "description" }, description);
    return row(place + 1, label, probability, choose, note, make("div", { className: "examples" }, ...thumbnails, reasons));
  });
}

export function parentRow([parent, probability], choose) {
  return row(0, parent, probability, choose, make("p", { className: "description" }, "Sure of this group, but not of the class within it."));
}
