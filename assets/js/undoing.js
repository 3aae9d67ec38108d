// What the Label screen shows after an undo or a redo.

import { listen } from "./events.js";
import { withoutAnswers } from "./seen.js";

/**
 * @param {object} screen
 * @param {import("./deck.js").Deck} screen.deck
 * @param {(card: Card) => Card} screen.lend Give a new box suggestions.
 * @param {() => void} screen.show Show the deck's current card.
 * @param {() => boolean} screen.isOpen
 * @param {() => boolean} screen.isDrawing
 */
export function followSteps({ deck, lend, show, isOpen, isDrawing }) {
  /** @param {string} path */
  async function recall(path) {
    const card = await withoutAnswers(deck.recall(path));
    return card && lend(card);
  }

  /** Bring back the item whose answer was undone, or move on from a redone one. @param {Step} kind @param {string} path */
  async function followAnswer(kind, path) {
    const card = deck.find(path) ?? (kind === "undo" && isOpen() && (await recall(path)));
    if (!card) return;
    // Only the server knows which of the burst's frames that answer went to.
    if (kind === "redo" && card.burst.length && !card.given) await withoutAnswers(deck.refresh());
    Object.assign(card, { answer: null, decision: null });
    if (kind === "undo") deck.returnTo(card);
    if (card.given) deck.note(kind === "redo" ? card.given : { ...card.given, to: { label: null, is_open: true } });
    if (kind === "redo" && card === deck.current && !isDrawing()) deck.advance();
    show();
  }

  /** Show the frame whose boxes have changed. @param {string} path */
  async function followBoxes(path) {
    const card = await recall(path);
    if (!card) return;
    deck.restartFrame(card);
    show();
  }

  listen("undoing", (path) => followAnswer("undo", path));
  listen("stepped", async ({ kind, path, has_changed_boxes, wasForeseen }) => {
    if (path && has_changed_boxes) await followBoxes(path);
    else if (path && !wasForeseen) await followAnswer(kind, path);
    deck.refresh();
  });
}
