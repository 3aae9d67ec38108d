// What the browser can tell about a card before the server does.

import { frameName, frameOf } from "./boxes.js";

const SUGGESTIONS = 9;

/** It is answered without any guess or label in sight. @param {Card} card */
export const isBlind = ({ check, asked_by }) => Boolean(check || asked_by);

/** Put into a card what was just done. Doing so twice changes nothing more. @param {Card} card @param {Change} change */
export function revise(card, { paths = [], to, gone, added }) {
  /** @param {Entry[]} entries */
  const revised = (entries) =>
    entries
      .map((entry) => (paths.includes(entry.path) ? { ...entry, ...to } : entry))
      .filter(({ path }) => path !== gone);
  const boxes = revised(card.frame.boxes);
  if (added && frameName(added.path) === card.frame.path && !boxes.some(({ path }) => path === added.path)) {
    boxes.push(added);
  }
  card.frame = { ...card.frame, boxes };
  card.burst = revised(card.burst);
}

/** The frame of the card's item, or of another in its burst. @param {Card} card @param {Picture} item @returns {Frame} */
export function frameFor(card, item) {
  const frame = frameOf(item);
  if (frame.path === card.frame.path) return card.frame;
  return { ...frame, boxes: card.burst.filter(({ path }) => path !== frame.path && frameName(path) === frame.path) };
}

/** Stands in for the card of an item near this one, until the server sends it. @param {Card} near @param {Entry} item @returns {Card} */
export function standIn(near, item) {
  const { path, id, label, action } = item;
  const decision = label ? { status: "expert", label, action } : null;
  // The marks hold for an item that is like the one they were set for. Of any other, nothing is assumed.
  const isAlike = near.burst.some((entry) => entry.path === path && !entry.differs) && !near.marks?.get(path);
  const burst = near.burst.map((entry) => ({ ...entry, differs: entry.differs || !isAlike }));
  return { path, id, decision, frame: frameFor(near, item), burst, suggestions: [], asked_by: null, check: null };
}

/**
 * Classes to offer for a new box: those on show, in their order, so that keys keep their meaning from box to box.
 * The classes of the frame's boxes follow, then the commonest. Nobody draws a box around nothing.
 * @param {Suggestion[]} shown @param {Frame} frame @param {KnownClass[]} classes @returns {Suggestion[]}
 */
export function borrowed(shown, frame, classes) {
  const known = new Map(classes.filter(({ is_nothing }) => !is_nothing).map((own) => [own.name, own]));
  const inFrame = frame.boxes.flatMap(({ label }) => label ?? []);
  const common = classes.toSorted((a, b) => b.count - a.count).map(({ name }) => name);
  const names = [...new Set([...shown.map(({ label }) => label), ...inFrame, ...common])].filter((name) =>
    known.has(name),
  );
  while (names.length > SUGGESTIONS)
    names.splice(
      names.findLastIndex((name) => !inFrame.includes(name)),
      1,
    );
  return names.map((label) => {
    const { description = "", examples = [] } = shown.find((suggestion) => suggestion.label === label) ?? {};
    return { label, class_id: known.get(label)?.id, description, examples };
  });
}
