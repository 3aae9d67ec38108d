// The Label screen.

import { openScreen } from "./address.js";
import { preload } from "./api.js";
import { boxOf } from "./boxes.js";
import { Burst } from "./burst.js";
import { borrowed, isBlind } from "./cards.js";
import { Deck } from "./deck.js";
import { isShown, make, partsOf, whenShown } from "./dom.js";
import { Drawing } from "./drawing.js";
import { listen, say } from "./events.js";
import { Filmstrip } from "./filmstrip.js";
import { mountHotkeys } from "./hotkeys.js";
import { bindKeys, viewKeys } from "./keys.js";
import { earlierAnswer, emptyText, noticesFor } from "./notices.js";
import { classRef, nothingClass, overview } from "./overview.js";
import { mountPicker } from "./picker.js";
import { Reasons } from "./reasons.js";
import { outbox, send } from "./saving.js";
import { Sight } from "./seen.js";
import { parentRow, suggestionRows } from "./suggestions.js";
import { followSteps } from "./undoing.js";
import { Viewer } from "./viewer.js";
import { counted, named, spoken, standing } from "./words.js";

const SURPRISE_WAIT_MS = 500;

/**
 * @type {Parts<"empty" | "stage" | "answers" | "viewer" | "caption" | "strip" | "teamOnly"
 *   | "notices" | "offer" | "offerText" | "ended" | "endedText" | "parent" | "suggestions",
 *   "back" | "skip" | "unsure" | "saveUnsure" | "unusable" | "nothing" | "draw" | "closeComparison" | "showResult"
 *   | "takeOffer", "search" | "note" | "secondOpinion"> & { unsureDialog: HTMLDialogElement }}
 */
let part;
/** @type {Viewer} */ let viewer;
/** @type {Sight} */ let sight;
/** @type {Reasons} */ let reasons;
/** @type {Filmstrip} */ let film;
/** @type {Drawing} */ let drawing;
/** @type {Suggestion[]} */ let lastOffered = [];
let highlighted = 0;
let compared = -1;
let isTurning = false;
let isScrolled = false;
let checkKey = overview.check?.is_open ? overview.check.key : null;
const deck = new Deck(onFetched);

/** The item that is on show: the card's, or another of its burst. */
const large = () => film.large ?? deck.current ?? undefined;

/** A box that the model does not know yet borrows the suggestions that were on show last. @param {Card} card */
function lend(card) {
  if (card.suggestions.length || !boxOf(card.path) || isBlind(card)) return card;
  return Object.assign(card, {
    suggestions: borrowed(lastOffered, card.frame, overview.class_list),
    is_borrowed: true,
  });
}

/** @param {Card} [fresh] */
function onFetched(fresh) {
  const card = deck.current;
  if (!card) {
    deck.advance();
    return show();
  }
  if (!fresh) return showNotices(card);
  Object.assign(card, { frame: fresh.frame, burst: fresh.burst });
  film.update();
  drawing.show();
  if (!card.suggestions.length && lend(fresh).suggestions.length) {
    // Suggestions on show never change, so that a key means what the expert saw. None were.
    showSuggestions(Object.assign(card, { is_borrowed: false }, fresh));
  } else if (!card.answer && !outbox.actions.length) {
    // An undo, or a colleague, may have changed where the image stands.
    if (JSON.stringify(fresh.decision) === JSON.stringify(card.decision)) return;
    showNotices(Object.assign(card, { decision: fresh.decision, note: fresh.note }));
  }
}

function show() {
  const card = deck.current;
  part.empty.hidden = Boolean(card);
  part.stage.hidden = part.answers.hidden = !card;
  if (!card) {
    part.empty.textContent = emptyText(deck.behind.length > 0);
    return;
  }
  // A folder of plain photos has no use for these.
  if (card.burst.length > 1 || card.frame.boxes.length || nothingClass())
    part.nothing.hidden = part.draw.hidden = false;
  film.show(drawing.holds(card) ? null : new Burst(card));
  look(card);
  part.secondOpinion.checked = false;
  part.back.disabled = !deck.behind.length;
  showSuggestions(card);
}

/** @param {Picture} item */
function look(item, keepsZoom = false) {
  viewer.show(item, { keepsZoom });
  drawing.show();
  sight.renew();
  // A box's frame, beside it, bears the name.
  reasons.clear(boxOf(item.path) ? "" : item.path);
}

/** @param {Entry} entry */
function lookAlong(entry) {
  look(entry, !boxOf(entry.path));
  for (const other of film.burst?.entries ?? []) preload(other, "screen");
}

/** @param {Card} card */
function showNotices(card) {
  part.notices.replaceChildren(...noticesFor(card).map((text) => make("p", {}, text)));
  part.offer.hidden = overview.class_folders < 2 || deck.behind.length > 0;
  part.offerText.textContent = `The images lie in ${overview.class_folders} subfolders. Are those their classes?`;
}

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
  part.suggestions.replaceChildren(
    ...suggestionRows(card, { choose, compare: (example, label) => reasons.compare(example, label), explain }),
  );
  highlight(0);
  if (!card.suggestions.length) return;
  lastOffered = card.suggestions;
  reasons.prepareLater();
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
  reasons.clear();
}

/** The frame has been enlarged to draw on, or that is done. */
function onResize() {
  if (!drawing.enlarged && deck.current?.answer) turn();
  else show();
}

/** The items that an answer would go to now, or null if it cannot be taken. @param {boolean} needsImage */
function itemsToAnswer(needsImage) {
  const card = deck.current;
  // An image that will not load can only be skipped or put aside.
  if (!card || isTurning || !sight.isSeen || drawing.view.isPlacing || (needsImage && viewer.isBroken)) return null;
  if (!film.isLookingAside)
    return [card, ...film.along.map((entry) => ({ ...entry, decision: { action: entry.action } }))];
  // It may have been meant for this frame or for the others, and either guess could be wrong.
  film.lookAtOwn();
  say("No answer taken: that frame is left out. Answer for the ticked ones first.");
  return null;
}

/**
 * Send an answer about what is on show, and move on. False if it was not seen.
 * @param {(paths: string[]) => Action} actionFor @param {Decision} decision
 */
function answer(actionFor, decision) {
  const [card, items] = [deck.current, itemsToAnswer(Boolean(decision.label))];
  if (!card || !items) return false;
  const [paths, words] = [items.map(({ path }) => path), standing(decision)];
  const isSkip = decision.status === "skipped";
  const leftOver = !isSkip && !checkKey && !card.answer && film.burst?.leftOver;
  const before = { answer: card.answer, note: card.note, along: card.along };
  const given = { paths, to: { label: decision.label ?? null, is_open: isSkip } };
  const action = {
    ...actionFor(paths),
    along: paths.slice(1),
    unless_answered: film.along.filter(({ is_open }) => is_open).map(({ path }) => path),
    second_opinion: part.secondOpinion.checked,
    check: card.check,
  };
  film.burst?.keepMarks();
  Object.assign(card, { answer: words, note: decision.note, along: action.along, given });
  say(`${named(paths)}: ${words}`);
  const learnt = send(action, items).then(({ refused }) => {
    if (refused) Object.assign(card, before);
    return deck.refresh();
  });
  deck.note(given);
  if (leftOver) deck.askNext(deck.cardFor(leftOver, card));
  // The enlarged frame stays for the next box to be drawn.
  if (drawing.enlarged && !drawing.holds(deck.ahead[0]) && !isSkip) show();
  else if (decision.label && !card.check && !card.is_borrowed && !offered(card).includes(decision.label)) {
    // The next suggestions should know of a class that these did not, which is worth a moment.
    isTurning = true;
    Promise.race([learnt, new Promise((resolve) => setTimeout(resolve, SURPRISE_WAIT_MS))]).then(() => {
      isTurning = false;
      // A click on another box may have moved on already.
      if (deck.current === card) turn();
    });
  } else turn();
  return true;
}

function turn() {
  deck.advance();
  show();
}

/** @param {Card} card */
const offered = (card) => [...card.suggestions.map((suggestion) => suggestion.label), card.parent?.[0]];

/** @param {Card} card */
const guessOn = (card) => (card.is_borrowed ? {} : { suggested: offered(card)[0], model: card.model });

/** @param {string} [label] */
function choose(label) {
  const card = deck.current;
  if (!card || !label) return false;
  const own = card.suggestions.find((suggestion) => suggestion.label === label)?.class_id ?? classRef(label);
  const labelsFor = (/** @type {string[]} */ paths) => Object.fromEntries(paths.map((path) => [path, own]));
  return answer((paths) => ({ kind: "label", labels: labelsFor(paths), ...guessOn(card) }), {
    status: "expert",
    label,
  });
}

function sayNothingHere() {
  const [card, known] = [deck.current, nothingClass()];
  if (known) choose(known);
  else if (card) answer((paths) => ({ kind: "nothing", paths }), { status: "expert", label: "empty" });
}

/** @param {Aside} kind */
function setAside(kind, note = "") {
  const card = deck.current;
  if (!card) return;
  const earlier = earlierAnswer(card);
  if (kind !== "skipped" || (!card.is_gone && (!earlier || earlier === "Skipped"))) {
    answer((paths) => ({ kind, paths, note }), { status: kind, note });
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

function compareNext() {
  const { examples, label } = deck.current?.suggestions[highlighted] ?? {};
  if (label && examples?.length) reasons.compare(examples[++compared % examples.length], label);
}

/** @param {number} place @param {boolean} againstRival */
function explain(place, againstRival) {
  const [card, item] = [deck.current, large()];
  const [label, rival] = [place, place ? 0 : 1].map((index) => card?.suggestions[index]?.label);
  if (item && label && !card?.is_borrowed)
    reasons.explain({ path: item.path, label, rather_than: againstRival ? rival : undefined });
}

function onEscape() {
  if (drawing.enlarged && !reasons.isOpen) return drawing.toggle();
  film.lookAtOwn();
  drawing.view.viewer.view.reset();
  clearView();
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
  sight = new Sight(part.viewer, 0, part.strip);
  reasons = new Reasons(root, viewer.image);
  film = new Filmstrip(root, { onLook: lookAlong, onMarks: () => deck.refresh() });
  drawing = new Drawing(root, { deck, large, lend, show, onResize, isSeen: () => sight.isSeen && !isTurning });
  viewer.image.onerror = () =>
    part.caption.replaceChildren(`${spoken(large()?.path ?? "")} cannot be shown. Skip it for now.`);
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
  part.nothing.onclick = sayNothingHere;
  part.closeComparison.onclick = clearView;
  part.showResult.onclick = () => openScreen("confidence");
  part.takeOffer.onclick = previewSubfolders;

  const suggested = (/** @type {number} */ place) => choose(deck.current?.suggestions[place]?.label);
  const zoomed = () => (drawing.enlarged ? drawing.view.viewer : viewer).view;
  const keys = {
    ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => suggested(Number(digit) - 1)])),
    ...mountHotkeys(root, choose),
    ...viewKeys({ zoom: (by) => zoomed().zoom(by), pan: (x, y) => zoomed().pan(x, y) }),
    ...drawing.keys,
    ...film.keys,
    0: () => choose(deck.current?.parent?.[0]),
    Enter: () => suggested(highlighted),
    ArrowUp: () => moveHighlight(-1),
    ArrowDown: () => moveHighlight(1),
    ArrowLeft: back,
    ArrowRight: () => setAside("skipped"),
    // It lies beside 1, where a slip must not make a class in a folder of plain photos.
    "`": () => part.nothing.hidden || sayNothingHere(),
    "Alt+e": sayNothingHere,
    Delete: () => (drawing.enlarged ? drawing.erase() : setAside("unusable")),
    "Alt+n": () => setAside("unusable"),
    "Alt+u": askForNote,
    "Alt+o": () => overview.is_team && part.secondOpinion.click(),
    "Alt+c": compareNext,
    "Alt+w": () => explain(highlighted, false),
    "Alt+r": () => explain(highlighted, true),
    "/": () => part.search.focus(),
    Escape: onEscape,
  };
  bindKeys(root, keys, () => part.search);
  followSteps({ deck, lend, show, isOpen: () => isShown(root), isDrawing: () => Boolean(drawing.enlarged) });
  listen("changed", () => {
    followCheck();
    if (!isShown(root)) return;
    if (deck.current) showNotices(deck.current);
    deck.refresh();
  });
  listen("overview", () => {
    if (!isShown(root)) return;
    if (!deck.current) deck.refresh();
    else if (!overview.trouble && viewer.isBroken) show();
  });
  whenShown(root, reopen);
}
