// Finding a class in a few keys.

import { naturally } from "./words.js";

const SHOWN = 8;
const ABBREVIATED_WORDS = 10;

/** @typedef {{ name: string, parent?: string, count?: number, isNew?: boolean }} Match */

/** @param {string} text */
const caseless = (text) => text.toLowerCase().replaceAll("_", " ");
/** @param {string} text */
const plain = (text) => caseless(text).normalize("NFD").replace(/\p{M}/gu, "");
/** @param {string} text @returns {string[]} */
const wordsOf = (text) => text.match(/[^\s\-./()]+/g) ?? [];

/** Whether the letters run through the words' starts, as "blathr" does. @type {(letters: string, words: string[]) => boolean} */
function abbreviates(letters, words) {
  if (!letters) return true;
  return words.some((word, place) => {
    for (let used = 1; used <= letters.length && word[used - 1] === letters[used - 1]; used++) {
      if (abbreviates(letters.slice(used), words.slice(place + 1))) return true;
    }
    return false;
  });
}

/** Whether each start has a word of its own. @param {string[]} starts @param {string[]} words @param {boolean} inOrder */
function startWords(starts, words, inOrder) {
  const left = [...words];
  return (inOrder ? starts : [...starts].sort((a, b) => b.length - a.length)).every((start) => {
    const place = left.findIndex((word) => word.startsWith(start));
    return place >= 0 && (inOrder ? left.splice(0, place + 1) : left.splice(place, 1));
  });
}

/** Lower is a better match; -1 is none. @param {string} name @param {string} typed */
function rank(name, typed) {
  const [text, query] = [plain(name), plain(typed)];
  const [words, starts] = [wordsOf(text), wordsOf(query)];
  return [
    () => name === typed,
    () => caseless(name) === caseless(typed),
    () => text === query,
    () => text.startsWith(query),
    () => words.map((word) => word[0]).join("") === query,
    () => starts.length && startWords(starts, words, true),
    () => starts.length && startWords(starts, words, false),
    () => starts.length === 1 && abbreviates(starts[0], words.slice(0, ABBREVIATED_WORDS)),
    () => text.includes(query),
  ].findIndex((test) => test());
}

/**
 * `preferred` is the place of the match that Enter takes, or -1. `asTyped` is the class that bears the very name.
 * @param {KnownClass[]} classes @param {string} text @returns {{ matches: Match[], preferred: number, asTyped: string }}
 */
export function search(classes, text) {
  const typed = text.normalize("NFC").trim().replace(/\s+/g, " ");
  const matches = classes
    .map((known) => ({ ...known, rank: rank(known.name, typed) }))
    .filter((match) => match.rank >= 0)
    .sort((a, b) => a.rank - b.rank || b.count - a.count || naturally(a.name, b.name))
    .slice(0, SHOWN);
  if (!typed) return { matches, preferred: -1, asTyped: "" };
  const twin = matches.find(({ name }) => caseless(name) === caseless(typed));
  if (twin) return { matches, preferred: 0, asTyped: twin.name };
  // A lone key or a number was more likely meant for a suggestion than as a name.
  const isSlip = !matches.length && (typed.length < 2 || !/\p{L}/u.test(typed));
  return { matches: [...matches, { name: typed, isNew: true }], preferred: isSlip ? -1 : 0, asTyped: typed };
}
