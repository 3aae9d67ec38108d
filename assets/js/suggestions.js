// The ranked classes beside the image, each with its nearest labelled examples.

import { imageUrl } from "./api.js";
import { make } from "./dom.js";
import { percent, spoken } from "./words.js";

export const PROMPT_ROWS = 4;
const LATER_MS = 200;

/**
 * @typedef {object} Handlers
 * @property {(label: string) => void} choose
 * @property {(example: Picture, label: string) => void} compare
 * @property {(place: number, againstRival: boolean) => void} explain
 */

/** @type {(key: number, label: string, share: number | undefined, choose: Handlers["choose"], ...more: (Node | string)[]) => Node} */
function row(key, label, probability, choose, ...more) {
  const bar = make("span", { className: "bar" });
  bar.style.setProperty("--share", `${100 * (probability ?? 0)}%`);
  const name = make("span", { className: "name" }, label);
  const button = make(
    "button",
    { className: "choice", onclick: () => choose(label) },
    make("kbd", {}, String(key)),
    name,
    make("span", { className: "probability" }, probability === undefined ? "" : percent(probability)),
    bar,
  );
  return make("li", {}, button, ...more);
}

/** @param {Suggestion} suggestion @param {number} place @param {boolean} hasRival @param {Handlers} handlers */
function evidence({ label, examples, probability }, place, hasRival, { compare, explain }) {
  const thumbnails = examples.map((example) =>
    make("img", {
      src: imageUrl(example, "small"),
      alt: `Example of ${label}`,
      title: `Compare with ${spoken(example.path)}`,
      onclick: () => compare(example, label),
    }),
  );
  if (probability === undefined) return thumbnails;
  /** @param {string} text @param {boolean} againstRival */
  const ask = (text, againstRival) =>
    make("button", { className: "quiet", onclick: () => explain(place, againstRival) }, text);
  const reasons = [ask("Why?", false), hasRival && ask(`Why not ${place ? 1 : 2}?`, true)];
  return [...thumbnails, make("div", { className: "reasons" }, ...reasons)];
}

/** @param {Card} card @param {Handlers} handlers */
export function suggestionRows({ suggestions }, handlers) {
  return suggestions.map((suggestion, place) => {
    const { label, probability, description } = suggestion;
    const examples = make("div", { className: "examples" });
    const fill = () => examples.append(...evidence(suggestion, place, suggestions.length > 1, handlers));
    // The unlikely classes' examples follow a moment later, which keeps a key press instant.
    if (place < PROMPT_ROWS) fill();
    else setTimeout(() => examples.isConnected && fill(), LATER_MS);
    const note = description && make("p", { className: "description" }, description);
    return row(place + 1, label, probability, handlers.choose, note, examples);
  });
}

/** @param {[string, number]} parent @param {Handlers["choose"]} choose */
export function parentRow([parent, probability], choose) {
  const note = make("p", { className: "description" }, "Sure of this group, but not of the class within it.");
  return row(0, parent, probability, choose, note);
}
