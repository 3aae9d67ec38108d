// The Label screen.

import { openScreen } from "./address.js";
import { call } from "./api.js";
import { Deck } from "./deck.js";
import { isShown, make, partsOf, whenShown } from "./dom.js";
import { complain, listen, say } from "./events.js";
import { mountHotkeys } from "./hotkeys.js";
import { bindKeys, viewKeys } from "./keys.js";
import { checkProgress, classRef, overview, waitingText } from "./overview.js";
import { mountPicker } from "./picker.js";
import { drawSaliency } from "./saliency.js";
import { outbox, send } from "./saving.js";
import { Sight, withoutAnswers } from "./seen.js";
import { parentRow, suggestionRows } from "./suggestions.js";
import { Viewer } from "./viewer.js";
import { counted, standing } from "./words.js";

const SURPRISE_WAIT_MS = 500;
const PAUSE_MS = 3000;

/**
 * @type {Parts<"empty" | "stage" | "answers" | "viewer" | "caption" | "comparison" | "comparisonCaption" | "teamOnly"
 *   | "notices" | "offer" | "offerText" | "ended" | "endedText" | "parent" | "suggestions",
 *   "back" | "skip" | "unsure" | "saveUnsure" | "unusable" | "closeComparison" | "showResult" | "takeOffer",
 *   "search" | "note" | "secondOpinion"> & { saliency: HTMLCanvasElement, unsureDialog: HTMLDialogElement }}
 */
let part;
/** @type {Viewer} */ let viewer;
/** @type {Viewer} */ let comparison;
/** @type {Sight} */ let sight;
/** @type {Question | null} */ let explained = null;
let isPrepared = false;
let pause = 0;
let highlighted = 0;
let compared = -1;
let isTurning = false;
let isScrolled = false;
let checkKey = overview.check?.is_open ? overview.check.key : null;
const deck = new Deck(onFetched);

/** @param {Card} [fresh] */
function onFetched(fresh) {
  if (!deck.current) {
    deck.advance();
    show();
  } else if (fresh?.suggestions.length && !deck.current.suggestions.length) {
    // Suggestions on show never change, so that a key means what the expert saw. None were.
    Object.assign(deck.current, fresh);
    showSuggestions(deck.current);
  } else if (fresh && !deck.current.answer && !outbox.actions.length) {
    // An undo, or a colleague, may have changed where the image stands.
    if (JSON.stringify(fresh.decision) === JSON.stringify(deck.current.decision)) return;
    showNotices(Object.assign(deck.current, { decision: fresh.decision, note: fresh.note }));
  }
}

function show() {
  const card = deck.current;
  part.empty.hidden = Boolean(card);
  part.stage.hidden = part.answers.hidden = !card;
  if (!card) {
    part.empty.textContent = emptyText();
    return;
  }
  viewer.show(card);
  sight.renew();
  clearView();
  part.secondOpinion.checked = false;
  part.back.disabled = !deck.behind.length;
  showSuggestions(card);
}

function emptyText() {
  if (overview.trouble) return "More images will come when Fieldmark answers again.";
  if (overview.check?.is_open) return "Waiting for the last answers of the check.";
  if (!deck.behind.length && !overview.labelled) return waitingText();
  if (overview.embedded < overview.images) return waitingText();
  return "No image is waiting for you. Export your labels on the Data screen, or look them over in the Grid.";
}

/** @param {Card} card */
function showNotices(card) {
  const earlier = card.answer ?? (card.decision && standing(card.decision));
  const notices = [
    earlier && `Now: ${earlier}${card.note ? ` (${card.note})` : ""}. Answer again to change it.`,
    card.asked_by && `${card.asked_by} asks for your opinion. ${card.note}`,
    card.maybe_new && "Maybe a new class: this looks unlike everything labelled so far.",
    card.check &&
      overview.check?.is_open &&
      `${checkProgress(overview.check)} There are no suggestions, so that they cannot sway you.`,
    !card.suggestions.length &&
      `What is this? Type its name and press Enter. ${card.check || card.asked_by ? "" : whenSuggestionsStart()}`,
  ];
  part.notices.replaceChildren(...notices.flatMap((text) => (text ? make("p", {}, text) : [])));
  part.offer.hidden = overview.class_folders < 2 || deck.behind.length > 0;
  part.offerText.textContent = `The images lie in ${overview.class_folders} subfolders. Are those their classes?`;
}

const whenSuggestionsStart = () =>
  overview.labelled
    ? "Suggestions come as soon as the first images are ready."
    : "Suggestions start with your first label.";

/** A check has begun or ended, so the images fetched ahead are the wrong ones. */
function followCheck() {
  const { check } = overview;
  const now = check?.is_open ? check.key : null;
  if (now === checkKey) return;
  checkKey = now;
  deck.dropAhead();
  if (now) return;
  const outcome = check?.accepted
    ? `Passed: ${counted(check.accepted, "guess", "guesses")} accepted.`
    : "The check has ended.";
  say(outcome);
  // The next key press was meant for an image, so the screen does not change under it.
  part.ended.hidden = false;
  part.endedText.textContent = outcome;
}

/** @param {Card} card */
function showSuggestions(card) {
  showNotices(card);
  part.parent.replaceChildren(...(card.parent ? [parentRow(card.parent, choose)] : []));
  if (isScrolled) part.suggestions.scrollTop = 0;
  part.suggestions.replaceChildren(...suggestionRows(card, { choose, compare, explain }));
  highlight(0);
  // The first explanation would wait seconds for its libraries, so they are loaded in a pause.
  clearTimeout(pause);
  if (card.suggestions.length) pause = setTimeout(prepareWhy, PAUSE_MS);
}

function prepareWhy() {
  if (!isPrepared) call("why/prepare", {}).catch(() => null);
  isPrepared = true;
}

/** @param {number} place */
function highlight(place) {
  const rows = [...part.suggestions.children];
  highlighted = Math.max(Math.min(place, rows.length - 1), 0);
  compared = -1;
  for (const [index, row] of rows.entries()) row.ariaCurrent = String(index === highlighted);
}

/** @param {number} step */
function moveHighlight(step) {
  highlight(highlighted + step);
  part.suggestions.children[highlighted]?.scrollIntoView({ block: "nearest" });
}

function clearView() {
  viewer.view.reset();
  explained = null;
  part.saliency.hidden = part.comparison.hidden = true;
  part.caption.textContent = deck.current?.path ?? "";
}

/** Send an answer about the image on show, and move on. False if it was not seen. @param {Action} action @param {string} words */
function answer(action, words, isSurprise = false) {
  const card = deck.current;
  // An image that will not load can only be skipped or put aside.
  if (!card || isTurning || !sight.isSeen || (action.kind === "label" && viewer.isBroken)) return false;
  const before = { answer: card.answer, note: card.note };
  Object.assign(card, { answer: words, note: action.note });
  say(`${card.path}: ${words}`);
  const learnt = send({ ...action, second_opinion: part.secondOpinion.checked, check: card.check }, [card]).then(
    ({ refused }) => {
      if (refused) Object.assign(card, before);
      return deck.refresh();
    },
  );
  if (isSurprise) {
    // The next suggestions should know of a class that these did not, which is worth a moment.
    isTurning = true;
    Promise.race([learnt, new Promise((resolve) => setTimeout(resolve, SURPRISE_WAIT_MS))]).then(turn);
  } else turn();
  return true;
}

function turn() {
  isTurning = false;
  deck.advance();
  show();
}

/** @param {string} [label] */
function choose(label) {
  const card = deck.current;
  if (!card || !label) return false;
  const offered = [...card.suggestions.map((suggestion) => suggestion.label), card.parent?.[0]];
  const own = card.suggestions.find((suggestion) => suggestion.label === label)?.class_id ?? classRef(label);
  const names = { labels: { [card.path]: own }, suggested: offered[0], model: card.model };
  return answer({ kind: "label", ...names }, label, !card.check && !offered.includes(label));
}

/** @param {Aside} kind */
function setAside(kind, note = "") {
  const card = deck.current;
  if (!card) return;
  const earlier = card.answer ?? (card.decision && standing(card.decision));
  if (kind !== "skipped" || !earlier || earlier === "Skipped") {
    answer({ kind, paths: [card.path], note }, standing({ status: kind }));
  } else if (!isTurning) turn();
}

function askForNote() {
  if (!deck.current) return;
  const { asked_by, answer, note } = deck.current;
  // The note of a colleague who asks for an opinion is theirs.
  part.note.value = (asked_by && !answer ? "" : note) ?? "";
  part.unsureDialog.showModal();
}

function back() {
  const card = deck.behind.at(-1);
  if (isTurning || !card) return;
  deck.returnTo(card);
  show();
  deck.refresh();
}

/** Bring back the image whose answer was undone, or move on from a redone one. @param {Step} kind @param {string} path */
async function follow(kind, path) {
  const isWanted = kind === "undo" && isShown(part.stage.parentElement ?? part.stage);
  const card = deck.find(path) ?? (isWanted && (await withoutAnswers(deck.recall(path))));
  if (!card) return;
  Object.assign(card, { answer: null, decision: null });
  if (kind === "undo") deck.returnTo(card);
  else if (card === deck.current) deck.advance();
  show();
}

/** @param {Picture} example @param {string} label */
function compare(example, label) {
  part.comparison.hidden = false;
  part.comparisonCaption.textContent = `${label}: ${example.path}`;
  comparison.show(example);
}

function compareNext() {
  const { examples, label } = deck.current?.suggestions[highlighted] ?? {};
  if (label && examples?.length) compare(examples[++compared % examples.length], label);
}

/** @param {number} place @param {boolean} againstRival */
async function explain(place, againstRival) {
  const card = deck.current;
  const [label, rival] = [place, place ? 0 : 1].map((index) => card?.suggestions[index]?.label);
  if (!card || !label || !viewer.image.naturalWidth) return;
  const question = { path: card.path, label, rather_than: againstRival ? rival : undefined };
  if (JSON.stringify(question) === JSON.stringify(explained)) return clearView();
  explained = question;
  part.caption.textContent = "Working out why…";
  const weights = await call("why", question).catch(complain);
  if (explained !== question) return;
  if (!weights) return clearView();
  drawSaliency(part.saliency, viewer.image, weights);
  const contrast = question.rather_than ? ` rather than ${rival}` : "";
  part.caption.textContent = `The outlined parts speak for ${label}${contrast}. Esc hides this.`;
}

function previewSubfolders() {
  openScreen("data");
  // Gradio builds a screen only once it has been opened.
  const button = document.getElementById("use-subfolders");
  if (button) button.click();
  else setTimeout(previewSubfolders, 100);
}

/** Images may have been answered on another screen meanwhile, so start from fresh ones. */
async function reopen() {
  if (deck.current && deck.current.check === checkKey) deck.ahead.unshift(deck.current);
  part.ended.hidden = true;
  deck.current = null;
  isTurning = true;
  await deck.refresh();
  isTurning = false;
}

/** @param {HTMLElement} root */
export function mount(root) {
  part = partsOf(root);
  viewer = new Viewer(part.viewer);
  comparison = new Viewer(part.comparison);
  sight = new Sight(part.viewer, 0);
  viewer.image.onerror = () => part.caption.replaceChildren(`${deck.current?.path} cannot be shown. Skip it for now.`);
  mountPicker(part.search, choose);
  part.teamOnly.hidden = !overview.is_team;
  // Setting scrollTop forces a layout, so it is done only when needed.
  part.suggestions.onscroll = () => {
    isScrolled = part.suggestions.scrollTop > 0;
  };
  part.back.onclick = back;
  part.skip.onclick = () => setAside("skipped");
  part.unsure.onclick = askForNote;
  part.saveUnsure.onclick = () => setAside("unsure", part.note.value);
  part.unusable.onclick = () => setAside("unusable");
  part.closeComparison.onclick = clearView;
  part.showResult.onclick = () => openScreen("confidence");
  part.takeOffer.onclick = previewSubfolders;

  const suggested = (/** @type {number} */ place) => choose(deck.current?.suggestions[place]?.label);
  const keys = {
    ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => suggested(Number(digit) - 1)])),
    ...mountHotkeys(root, choose),
    ...viewKeys(viewer.view),
    0: () => choose(deck.current?.parent?.[0]),
    Enter: () => suggested(highlighted),
    ArrowUp: () => moveHighlight(-1),
    ArrowDown: () => moveHighlight(1),
    ArrowLeft: back,
    ArrowRight: () => setAside("skipped"),
    Delete: () => setAside("unusable"),
    "Alt+n": () => setAside("unusable"),
    "Alt+u": askForNote,
    "Alt+o": () => overview.is_team && part.secondOpinion.click(),
    "Alt+c": compareNext,
    "Alt+w": () => explain(highlighted, false),
    "Alt+r": () => explain(highlighted, true),
    "/": () => part.search.focus(),
    Escape: clearView,
  };
  bindKeys(root, keys, () => part.search);
  listen("undoing", (path) => follow("undo", path));
  listen("stepped", async ({ kind, path, wasForeseen }) => {
    if (path && !wasForeseen) await follow(kind, path);
    deck.refresh();
  });
  listen("changed", () => {
    followCheck();
    if (!isShown(root)) return;
    if (deck.current) showNotices(deck.current);
    deck.refresh();
  });
  listen("overview", () => {
    if (!isShown(root)) return;
    if (!deck.current) deck.refresh();
    else if (!overview.trouble && viewer.isBroken) {
      viewer.show(deck.current);
      sight.renew();
      clearView();
    }
  });
  whenShown(root, reopen);
}
