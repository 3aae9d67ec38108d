// The Label screen.

import { call } from "./api.js";
import { Deck } from "./deck.js";
import { counted, isShown, make, partsOf, whenShown } from "./dom.js";
import { listen, openScreen, say } from "./events.js";
import { bindKeys } from "./keys.js";
import { send } from "./outbox.js";
import { checkProgress, overview, waitingText } from "./overview.js";
import { mountPicker } from "./picker.js";
import { drawSaliency } from "./saliency.js";
import { standing } from "./statuses.js";
import { parentRow, suggestionRows } from "./suggestions.js";
import { Viewer } from "./viewer.js";

const SURPRISE_WAIT_MS = 500;
const PAUSE_MS = 3000;
const PAN_PIXELS = 60;

let part, viewer, comparison, pause, preparing;
let highlighted = 0;
let compared = -1;
let explained = null;
let isTurning = false;
let isScrolled = false;
let checkKey = overview.check?.is_open ? overview.check.key : null;
const deck = new Deck(onFetched);

function onFetched(fresh) {
  if (!deck.current) {
    deck.advance();
    show();
  } else if (fresh?.suggestions.length && !deck.current.suggestions.length) {
    // Suggestions on show never change, so that a key means what the expert saw. None were.
    Object.assign(deck.current, fresh);
    showSuggestions();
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
  clearView();
  part.secondOpinion.checked = false;
  part.back.disabled = !deck.behind.length;
  showSuggestions();
}

function emptyText() {
  if (!overview.reachable) return "More images will come when Fieldmark answers again.";
  if (overview.check?.is_open) return "Waiting for the last answers of the check.";
  if (!deck.behind.length && !overview.labelled) return waitingText();
  if (overview.embedded < overview.images) return waitingText();
  return "No image is waiting for you. Export your labels on the Data screen, or look them over in the Grid.";
}

function showNotices() {
  const card = deck.current;
  const earlier = card.answer ?? (card.decision && standing(card.decision));
  const notices = [
    earlier && `Now: ${earlier}. Answer again to change it.`,
    card.asked_by && `${card.asked_by} asks for your opinion. ${card.note}`,
    card.maybe_new && "Maybe a new class: this looks unlike everything labelled so far.",
    card.is_check && overview.check?.is_open && `${checkProgress()} There are no suggestions, so that they cannot sway you.`,
    !card.suggestions.length && `What is this? Type its name and press Enter. ${card.is_check ? "" : whenSuggestionsStart()}`,
  ];
  part.notices.replaceChildren(...notices.filter(Boolean).map((text) => make("p", {}, text)));
  part.offer.hidden = overview.class_folders < 2 || deck.behind.length > 0;
  part.offerText.textContent = `The images lie in ${overview.class_folders} subfolders. Are those their classes?`;
}

const whenSuggestionsStart = () =>
  overview.labelled ? "Suggestions come as soon as the first images are ready." : "Suggestions start with your first label.";

/** A check has begun or ended, so the images fetched ahead are the wrong ones. */
function followCheck() {
  const { check } = overview;
  const now = check?.is_open ? check.key : null;
  if (now === checkKey) return;
  checkKey = now;
  deck.dropAhead();
  if (now) return;
  const outcome = check.accepted ? `Passed: ${counted(check.accepted, "guess", "guesses")} accepted.` : "The check has ended.";
  say(outcome);
  // The next key press was meant for an image, so the screen does not change under it.
  part.ended.hidden = false;
  part.endedText.textContent = outcome;
}

function showSuggestions() {
  const card = deck.current;
  showNotices();
  part.parent.replaceChildren(...(card.parent ? [parentRow(card.parent, choose)] : []));
  if (isScrolled) part.suggestions.scrollTop = 0;
  part.suggestions.replaceChildren(...suggestionRows(card, { choose, compare, explain }));
  highlight(0);
  // The first explanation would wait seconds for its libraries, so they are loaded in a pause.
  clearTimeout(pause);
  if (card.suggestions.length) pause = setTimeout(() => (preparing ??= call("why/prepare", {}).catch(() => null)), PAUSE_MS);
}

function highlight(place) {
  const rows = [...part.suggestions.children];
  highlighted = Math.max(Math.min(place, rows.length - 1), 0);
  compared = -1;
  rows.forEach((row, index) => (row.ariaCurrent = String(index === highlighted)));
}

function moveHighlight(step) {
  highlight(highlighted + step);
  part.suggestions.children[highlighted]?.scrollIntoView({ block: "nearest" });
}

function clearView() {
  viewer.reset();
  explained = null;
  part.saliency.hidden = part.comparison.hidden = true;
  part.caption.textContent = deck.current?.path ?? "";
}

/** Send an answer about the image on show, and move on. False if no image is really on show. */
function answer(action, words, { isSurprise = false, needsImage = true } = {}) {
  if (!deck.current || isTurning || (needsImage && !viewer.isReady)) return false;
  deck.current.answer = words;
  const learnt = send({ ...action, second_opinion: part.secondOpinion.checked }).then(() => deck.refresh());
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

function choose(label) {
  const card = deck.current;
  if (!card || !label) return false;
  const offered = [...card.suggestions.map((suggestion) => suggestion.label), card.parent?.[0]];
  const action = { kind: "label", labels: { [card.path]: label }, suggested: offered[0], model: card.model };
  const isTaken = answer(action, label, { isSurprise: !card.is_check && !offered.includes(label) });
  if (isTaken) say(`${card.path}: ${label}`);
  return isTaken;
}

function setAside(kind, note = "") {
  const card = deck.current;
  const isSettled = card?.answer ? card.answer !== "Skipped" : card?.decision?.label;
  if (kind === "skipped" && isSettled) return isTurning || turn();
  // An image that will not load can still be put aside.
  const words = standing({ status: kind });
  const needsImage = !viewer.image.complete;
  if (answer({ kind, paths: [card?.path], note }, words, { needsImage })) say(`${card.path}: ${words}`);
}

function askForNote() {
  part.note.value = "";
  if (deck.current) part.unsureDialog.showModal();
}

function back() {
  if (isTurning || !deck.behind.length) return;
  deck.returnTo(deck.behind.at(-1));
  show();
}

function onStep({ kind, path }) {
  const card = [...deck.behind, deck.current, ...deck.ahead].findLast((held) => held && held.path === path);
  if (card) {
    card.answer = card.decision = null;
    if (kind === "undo") deck.returnTo(card);
    else if (card === deck.current) deck.advance();
    show();
  }
  deck.refresh();
}

function compare(example, label) {
  part.comparison.hidden = false;
  part.comparisonCaption.textContent = `${label}: ${example.path}`;
  comparison.show(example);
}

function compareNext() {
  const { examples = [], label } = deck.current?.suggestions[highlighted] ?? {};
  if (examples.length) compare(examples[++compared % examples.length], label);
}

async function explain(place, againstRival) {
  const card = deck.current;
  const [label, rival] = [place, place ? 0 : 1].map((index) => card?.suggestions[index]?.label);
  if (!label) return;
  const question = { path: card.path, label, rather_than: againstRival ? rival : undefined };
  if (JSON.stringify(question) === JSON.stringify(explained)) return clearView();
  explained = question;
  part.caption.textContent = "Working out why…";
  const weights = await call("why", question).catch((error) => {
    say(error.message, { problem: true });
  });
  if (explained !== question) return;
  if (!weights) return clearView();
  drawSaliency(part.saliency, viewer.image, weights);
  const contrast = question.rather_than ? ` rather than ${rival}` : "";
  part.caption.textContent = `The bright parts speak for ${label}${contrast}. Esc hides this.`;
}

function previewSubfolders() {
  openScreen("data");
  // Gradio builds a screen only once it has been opened.
  const press = () => (document.getElementById("use-subfolders") ?? { click: () => setTimeout(press, 100) }).click();
  press();
}

/** Images may have been answered on another screen meanwhile, so start from fresh ones. */
function reopen() {
  if (deck.current && deck.current.is_check === Boolean(checkKey)) deck.ahead.unshift(deck.current);
  part.ended.hidden = true;
  deck.current = null;
  isTurning = true;
  deck.refresh().then(() => (isTurning = false));
}

export function mount(root) {
  part = partsOf(root);
  viewer = new Viewer(part.viewer);
  comparison = new Viewer(part.comparison);
  viewer.image.onerror = () => (part.caption.textContent = `${deck.current?.path} cannot be shown. Skip it for now.`);
  mountPicker(part.search, choose);
  part.teamOnly.hidden = !overview.is_team;
  // Setting scrollTop forces a layout, so it is done only when needed.
  part.suggestions.onscroll = () => (isScrolled = part.suggestions.scrollTop > 0);
  part.back.onclick = back;
  part.skip.onclick = () => setAside("skipped");
  part.unsure.onclick = askForNote;
  part.saveUnsure.onclick = () => setAside("unsure", part.note.value);
  part.unusable.onclick = () => setAside("unusable");
  part.closeComparison.onclick = clearView;
  part.showResult.onclick = () => openScreen("confidence");
  part.takeOffer.onclick = previewSubfolders;

  const suggested = (place) => choose(deck.current?.suggestions[place]?.label);
  const keys = {
    ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => suggested(digit - 1)])),
    0: () => choose(deck.current?.parent?.[0]),
    Enter: () => suggested(highlighted),
    ArrowUp: () => moveHighlight(-1),
    ArrowDown: () => moveHighlight(1),
    ArrowLeft: back,
    ArrowRight: part.skip.onclick,
    Delete: part.unusable.onclick,
    "Alt+n": part.unusable.onclick,
    "Alt+u": askForNote,
    "Alt+o": () => overview.is_team && part.secondOpinion.click(),
    "Alt+c": compareNext,
    "Alt+w": () => explain(highlighted, false),
    "Alt+r": () => explain(highlighted, true),
    "/": () => part.search.focus(),
    "+": () => viewer.zoom(1.5),
    "=": () => viewer.zoom(1.5),
    "-": () => viewer.zoom(1 / 1.5),
    "Shift+ArrowLeft": () => viewer.pan(PAN_PIXELS, 0),
    "Shift+ArrowRight": () => viewer.pan(-PAN_PIXELS, 0),
    "Shift+ArrowUp": () => viewer.pan(0, PAN_PIXELS),
    "Shift+ArrowDown": () => viewer.pan(0, -PAN_PIXELS),
    Escape: clearView,
  };
  bindKeys(root, keys, () => part.search);
  listen("stepped", onStep);
  listen("changed", () => {
    followCheck();
    if (!isShown(root)) return;
    if (deck.current) showNotices();
    deck.refresh();
  });
  listen("overview", () => {
    if (!isShown(root)) return;
    if (!deck.current) deck.refresh();
    else if (overview.reachable && viewer.image.complete && !viewer.isReady) viewer.show(deck.current);
  });
  whenShown(root, reopen);
}
