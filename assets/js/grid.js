// The Grid screen.

import { gridFilters, keepGridFilters } from "./address.js";
import { imageUrl } from "./api.js";
import { isShown, make, partsOf, whenShown } from "./dom.js";
import { listen, say } from "./events.js";
import { FilterForm, forServer } from "./filters.js";
import { bindKeys } from "./keys.js";
import { classRef, waitingText } from "./overview.js";
import { Pager } from "./pager.js";
import { mountPicker } from "./picker.js";
import { send } from "./saving.js";
import { Sight, withoutAnswers } from "./seen.js";
import { Tiles } from "./tiles.js";
import { lookClosely } from "./viewer.js";
import { counted, percent, spoken, standing } from "./words.js";

const GLANCE_MS = 400;
const HINTS = {
  class: "Mark the odd ones, then confirm the rest. The likeliest strangers come first.",
  cluster: "These look alike. Mark the odd ones, then press Enter to name the rest.",
  list: "Mark images and type a class for them.",
};

/**
 * @type {Parts<"empty" | "side" | "tiles" | "question" | "hint" | "examplesTitle" | "examples" | "restPicker" | "chips"
 *   | "pageNumber", "confirm" | "similar" | "pin" | "unusable" | "previous" | "pass" | "clear", "rest" | "marked">
 *   & { filters: HTMLFormElement }}
 */
let part;
/** @type {Tiles} */ let tiles;
/** @type {Sight} */ let sight;
/** @type {FilterForm} */ let filters;
/** @type {Pager} */ let pager;
/** The places of the pages that an undo, or a redo, would change. @type {Record<Step, number[]>} */
let changedPages;

/** @param {Tile} tile */
const isOpen = ({ decision }) => !decision || decision.status === "skipped";
/** @param {(place: number) => boolean} test */
const tilesAt = (test) => pager.current?.tiles.filter((_, place) => test(place)) ?? [];
const marked = () => tilesAt((place) => tiles.marking.marked.has(place));
// Confirming a page never touches an image that has an answer already.
const rest = () => tilesAt((place) => !tiles.marking.marked.has(place)).filter(isOpen);
const focused = () => pager.current?.tiles[tiles.marking.cursor];
const markedPaths = () => marked().map((tile) => tile.path);
/** @param {Tile[]} chosen @param {string} label */
function allAs(chosen, label) {
  const own = (label === pager.current?.label && pager.current.class_id) || classRef(label);
  return Object.fromEntries(chosen.map((tile) => [tile.path, own]));
}

/** @param {Tile} tile */
function caption({ decision, guess, pinned }) {
  if (decision?.status === "accepted") return `≈ ${decision.label}`;
  if (decision?.label) return `${pinned ? "★" : "✓"} ${decision.label}`;
  if (decision) return [standing(decision), decision.note].filter(Boolean).join(": ");
  if (!guess || pager.current?.kind === "cluster") return "";
  return pager.current?.label ? percent(guess[1]) : `${percent(guess[1])} ${guess[0]}?`;
}

/** @param {Tile} tile */
function details(tile) {
  const { annotator, dissent } = tile.decision ?? {};
  const earlier = dissent && `${dissent[0]} said ${standing({ status: dissent[1], label: dissent[2] })}`;
  return [spoken(tile.path), caption(tile), annotator && `by ${annotator}`, earlier].filter(Boolean).join(" · ");
}

/** @param {Tile} [tile] */
const enlarge = (tile) => tile && lookClosely(tile, details(tile), part.tiles);

/** @param {Tile} tile @param {"tile" | "example"} kind @param {string} text */
function figure(tile, kind, text) {
  const className = kind === "tile" && !isOpen(tile) ? "tile answered" : kind;
  return make(
    "div",
    { className, role: kind === "tile" ? "option" : null, title: details(tile), ondblclick: () => enlarge(tile) },
    make("img", { src: imageUrl(tile, "small"), alt: spoken(tile.path), draggable: false }),
    text && make("span", {}, text),
  );
}

function show() {
  const { current: page, pages, place } = pager;
  part.empty.hidden = Boolean(page);
  part.side.hidden = part.tiles.hidden = !page;
  part.previous.disabled = !place;
  part.pass.disabled = !page;
  const total =
    page?.kind === "list" ? ` of ${Math.max(Math.ceil(pages[0].matching / pages[0].tiles.length), place + 1)}` : "";
  part.pageNumber.textContent = page ? `Page ${place + 1}${total}` : "";
  tiles.show(page?.tiles.map((tile) => figure(tile, "tile", caption(tile))) ?? [], page?.marks);
  sight.renew();
  if (!page) {
    part.empty.textContent = emptyText();
    return;
  }
  const { like, mistaken_for } = filters.narrowing;
  const order = like ? "Most alike first" : mistaken_for && `Likeliest ${mistaken_for} first`;
  const list = order || counted(pages[0].matching, "image");
  part.question.textContent = { class: `Are these ${page.label}?`, cluster: "What are these?", list }[page.kind];
  part.hint.textContent = HINTS[page.kind];
  part.examplesTitle.hidden = !page.examples.length;
  part.examplesTitle.textContent = like ? "Like this one" : "Labelled examples";
  part.examples.replaceChildren(...page.examples.map((e) => figure(e, "example", e.pinned ? "★ Pinned" : "")));
}

function emptyText() {
  if (pager.lack === "loading") return "Loading…";
  if (pager.lack === "no model") return waitingText();
  if (pager.place) return "That was the last page. Press Clear to start again.";
  return "No images fit. Choose something else to show, or press Clear.";
}

function onMarks() {
  const page = pager.current;
  if (!page) return;
  page.marks = tiles.marking.marked;
  const [others, odd] = [rest().length, marked().length];
  const words = !page.label
    ? `Name ${odd ? "the other" : "these"} ${others}`
    : others
      ? `Confirm ${others}`
      : "None of these";
  part.confirm.hidden = page.kind === "list" || !(others || (odd && page.label));
  part.confirm.replaceChildren(`${words} `, make("kbd", {}, "Enter"));
  part.restPicker.hidden = !others;
  part.rest.placeholder = `Class for the ${others} ${odd ? "unmarked" : "unlabelled"}`;
  part.marked.placeholder = `Class for the ${odd} marked`;
  part.marked.disabled = part.unusable.disabled = !odd;
  part.similar.disabled = !focused();
  part.pin.disabled = !marked().some((tile) => tile.decision?.label);
  part.pin.textContent = odd && marked().every((tile) => tile.pinned) ? "Unpin" : "Pin";
}

/** @param {Action} action @param {Tile[]} chosen @param {Partial<Tile>} change @param {string} words */
async function answer(action, chosen, change, words) {
  const before = chosen.map((tile) => ({ ...tile }));
  const receipt = send(action, pager.current?.tiles);
  for (const tile of chosen) Object.assign(tile, change);
  changedPages = { undo: [...changedPages.undo, pager.place], redo: [] };
  say(`${counted(chosen.length, "image")}: ${words}`);
  if ((await receipt).refused) {
    for (const [place, tile] of chosen.entries()) Object.assign(tile, before[place]);
    show();
  }
  pager.fill();
}

/** Give the unmarked images a class, rule it out for the marked ones, and turn the page. @param {string} label */
function labelRest(label) {
  const page = pager.current;
  if (!page || !sight.isSeen) return false;
  const loaded = tilesAt((place) => tiles.hasLoaded(place));
  const shown = rest().filter((tile) => loaded.includes(tile));
  const odd = page.kind === "list" ? [] : marked().filter(isOpen);
  if (!shown.length && !odd.length) return false;
  const names = { labels: allAs(shown, label), rejected: allAs(odd, label), suggested: page.label, model: page.model };
  answer({ kind: "label", ...names }, shown, { decision: { status: "expert", label } }, label);
  if (page.kind === "list") pager.pass();
  turn(1);
  return true;
}

/** @param {Action} action @param {Partial<Tile>} change @param {string} words */
function answerMarked(action, change, words) {
  const page = pager.current;
  if (!page || !marked().length) return false;
  answer(action, marked(), change, words);
  page.marks = new Set();
  if (page.kind === "list" || page.tiles.some(isOpen)) show();
  else turn(1);
  return true;
}

/** @param {string} label */
function labelMarked(label) {
  const { label: suggested, model } = pager.current ?? {};
  const change = { decision: { status: "expert", label }, pinned: false };
  return answerMarked({ kind: "label", labels: allAs(marked(), label), suggested, model }, change, label);
}

function markUnusable() {
  answerMarked({ kind: "unusable", paths: markedPaths() }, { decision: { status: "unusable" } }, "not usable");
}

function togglePins() {
  if (!marked().every((tile) => tile.decision?.label)) return say("Only labelled images can be pinned");
  const pinned = !marked().every((tile) => tile.pinned);
  answerMarked({ kind: pinned ? "pin" : "unpin", paths: markedPaths() }, { pinned }, pinned ? "pinned" : "unpinned");
}

/** A page that was on show before may be out of date. @param {number} by */
function turn(by) {
  const isKnown = pager.pages[pager.place + by]?.marks;
  pager.turnTo(pager.place + by);
  if (isKnown) withoutAnswers(pager.update());
}

function pass() {
  pager.pass();
  turn(1);
  pager.fill();
}

/** Show the page that the step has changed. @param {{ kind: Step }} step */
function onStep({ kind }) {
  const place = changedPages[kind].pop();
  if (place !== undefined) changedPages[kind === "undo" ? "redo" : "undo"].push(place);
  if (place !== undefined || pager.current) turn((place ?? pager.place) - pager.place);
  else restart();
}

/** @param {Wanted} [wanted] */
function restart(wanted) {
  if (wanted) filters.set(wanted);
  keepGridFilters(filters.wanted);
  pager.isReplaced = true;
  pager = new Pager(forServer(filters.wanted), show);
  changedPages = { undo: [], redo: [] };
  pager.fill();
  show();
}

const confirm = () => (pager.current?.label ? labelRest(pager.current.label) : part.rest.focus());
const previous = () => pager.place && turn(-1);
const showSimilar = () => focused() && restart({ showing: "suggested", like: focused()?.path });
/** On every kind of page, typing names the marked images, or all of them if none is marked. */
const fieldForTyping = () => (marked().length ? part.marked : part.rest);

/** @param {HTMLElement} root */
export function mount(root) {
  part = partsOf(root);
  tiles = new Tiles(part.tiles, onMarks);
  sight = new Sight(part.tiles, GLANCE_MS);
  filters = new FilterForm(part.filters, part.chips, restart);
  pager = new Pager({}, show);
  mountPicker(part.rest, labelRest);
  mountPicker(part.marked, labelMarked);
  part.confirm.onclick = confirm;
  part.similar.onclick = showSimilar;
  part.pin.onclick = togglePins;
  part.unusable.onclick = markUnusable;
  part.previous.onclick = previous;
  part.pass.onclick = pass;
  part.clear.onclick = () => restart({});
  const keys = {
    ...tiles.keys,
    Enter: confirm,
    PageUp: previous,
    PageDown: pass,
    Delete: markUnusable,
    "Alt+n": markUnusable,
    "Alt+m": showSimilar,
    "Alt+p": togglePins,
    "+": () => enlarge(focused()),
    "=": () => enlarge(focused()),
    "/": () => fieldForTyping().focus(),
  };
  bindKeys(root, keys, fieldForTyping);
  listen("stepped", (step) => isShown(root) && onStep(step));
  listen("overview", () => isShown(root) && !pager.current && pager.fill());
  whenShown(root, () => {
    restart(Object.values(gridFilters()).some(Boolean) ? gridFilters() : undefined);
    filters.loadChoices();
  });
}
