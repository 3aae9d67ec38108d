// Numbers and states in the expert's words.

import { frameName } from "./boxes.js";

/** @type {Record<string, string>} */
const STATUSES = { skipped: "Skipped", unsure: "Unsure", unusable: "Not usable" };

/** @param {Decision} decision */
export const standing = (decision) => decision.label ?? STATUSES[decision.status];

/** A box is named by its frame. @param {string} item */
export const spoken = (item) => (frameName(item) === item ? item : `a box in ${frameName(item)}`);

/** One item by its name, or how many there are. @param {string[]} items */
export function named(items) {
  if (items.length === 1) return spoken(items[0]);
  return items.every((item) => frameName(item) !== item)
    ? counted(items.length, "box", "boxes")
    : counted(items.length, "image");
}

/** @param {number} share */
export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.min(Math.round(100 * share), 99)}%`);

/** @param {number} count */
export const grouped = (count) => count.toLocaleString("en");

/** @param {number} count @param {string} noun */
export const counted = (count, noun, plural = `${noun}s`) => `${grouped(count)} ${count === 1 ? noun : plural}`;

/** @param {number} [seconds] */
export function timeLeft(seconds) {
  if (!seconds) return "";
  if (seconds < 60) return ", under a minute left";
  return seconds < 5400 ? `, ${Math.round(seconds / 60)} min left` : `, ${(seconds / 3600).toFixed(1)} h left`;
}

/** Puts "site 2" before "site 10". */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;
