// What the Label screen says about a card, or about having none.

import { isBlind } from "./cards.js";
import { checkProgress, overview, waitingText } from "./overview.js";
import { standing } from "./words.js";

/** Where the card's item stands, in words. @param {Card} card */
export const earlierAnswer = (card) => card.answer ?? (card.decision && standing(card.decision));

/** @param {Card} card */
function whenSuggestionsStart(card) {
  if (isBlind(card)) return "";
  return overview.labelled
    ? "Suggestions come as soon as this image is ready."
    : "Suggestions start with your first label.";
}

/** @param {Card} card */
export function noticesFor(card) {
  if (card.is_gone) return ["This box was moved or deleted elsewhere. Skip to leave it so; an answer brings it back."];
  const earlier = earlierAnswer(card);
  return [
    earlier && `Now: ${earlier}${card.note ? ` (${card.note})` : ""}. Answer again to change it.`,
    card.asked_by && `${card.asked_by} asks for your opinion. ${card.note}`,
    card.maybe_new && "Maybe a new class: this looks unlike everything labelled so far.",
    card.check &&
      overview.check?.is_open &&
      `${checkProgress(overview.check)} There are no suggestions, so that they cannot sway you.`,
    !card.suggestions.length && `What is this? Type its name and press Enter. ${whenSuggestionsStart(card)}`,
    card.is_borrowed && card.suggestions.length && !earlier && "What is in this box? The model has no guess yet.",
  ].flatMap((text) => text || []);
}

/** @param {boolean} hasAnswered */
export function emptyText(hasAnswered) {
  if (overview.trouble) return "More images will come when Fieldmark answers again.";
  if (overview.check?.is_open) return "Waiting for the last answers of the check.";
  if (!hasAnswered && !overview.labelled) return waitingText();
  if (overview.embedded < overview.images) return waitingText();
  return "No image is waiting for you. Export your labels on the Data screen, or look them over in the Grid.";
}
