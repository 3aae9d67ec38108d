// The Grid screen.

import { imageUrl } from "./api.js";
import { counted, isShown, make, partsOf, percent, whenShown } from "./dom.js";
import { listen, say, takeGridFilters } from "./events.js";
import { FilterForm } from "./filters.js";
import { bindKeys } from "./keys.js";
import { Marking } from "./marking.js";
import { send } from "./outbox.js";
import { waitingText } from "./overview.js";
import { Pager } from "./pager.js";
import { mountPicker } from "./picker.js";
import { standing } from "./statuses.js";
import { Viewer } from "./viewer.js";

const HINTS = {
  class: "Mark the odd ones, then confirm the rest. The likeliest strangers come first.",
  cluster: "These look alike. Mark the odd ones, then type a name for the rest.",
  list: "Mark images and type a class for them.",
};

let part, marking, filters, viewer;
const pager = new Pager(show);

const tilesWhere = (isMarked) => pager.current?.tiles.filter((_, place) => marking.marked.has(place) === isMarked) ?? [];
const marked = () => tilesWhere(true);
// Confirming a page never touches an image that has an answer already.
const rest = () => tilesWhere(false).filter(({ decision }) => !decision || decision.status === "skipped");
const focused = () => pager.current?.tiles[marking.cursor];
const pathsOf = (tiles) => tiles.map((tile) => tile.path);
const allAs = (tiles, label) => Object.fromEntries(tiles.map((tile) => [tile.path, label]));

function caption({ decision, guess, pinned }) {
  if (decision?.status === "accepted") return `≈ ${decision.label}`;
  if (decision?.label) return `${pinned ? "★" : "✓"} ${decision.label}`;
  if (decision) return [standing(decision), decision.note].filter(Boolean).join(": ");
  if (!guess || pager.current.kind === "cluster") return "";
  return pager.current.label ? percent(guess[1]) : `${percent(guess[1])} ${guess[0]}?`;
}

function details(tile) {
  const { annotator, dissent } = tile.decision ?? {};
  const earlier = dissent && `${dissent[0]} said ${dissent[1]}`;
  return [tile.path, caption(tile), annotator && `by ${annotator}`, earlier].filter(Boolean).join(" · ");
}

function figure(tile, className, text) {
  return make(
    "figure",
    { className, role: "option", title: details(tile), ondblclick: () => lookClosely(tile) },
    make("img", { src: imageUrl(tile, "small"), alt: tile.path, draggable: false }),
    text && make("figcaption", {}, text),
  );
}

function show() {
  const page = pager.current;
  part.empty.hidden = Boolean(page);
  part.side.hidden = part.tiles.hidden = !page;
  marking.reset();
  if (!page) {
    part.empty.textContent = emptyText();
    return;
  }
  const { like, mistaken_for } = filters.extra;
  const list = like ? "Most alike first" : mistaken_for ? `Likeliest ${mistaken_for} first` : counted(page.matching, "image");
  part.question.textContent = { class: `Are these ${page.label}?`, cluster: "What are these?", list }[page.kind];
  part.hint.textContent = HINTS[page.kind];
  part.examplesTitle.textContent = !page.examples.length ? "" : like ? "Like this one" : "Labelled examples";
  part.examples.replaceChildren(...page.examples.map((e) => figure(e, "example", e.pinned && "★ Pinned")));
  part.tiles.replaceChildren(...page.tiles.map((tile) => figure(tile, "tile", caption(tile))));
  part.tiles.style.setProperty("--columns", Math.max(Math.round(Math.sqrt(1.9 * page.tiles.length)), 4));
  showCounts();
}

function emptyText() {
  if (pager.lack === "loading") return "Loading…";
  if (pager.lack === "no model") return waitingText();
  if (pager.hasPassed) return "That was the last page. Press Clear to start again.";
  return "No images fit. Choose something else to show, or press Clear.";
}

function showCounts() {
  const [others, odd] = [rest().length, marked().length];
  part.confirm.hidden = !pager.current?.label;
  part.confirm.replaceChildren(others ? `Confirm ${others} ` : "None of these ", make("kbd", {}, "Enter"));
  part.restPicker.hidden = !others;
  part.rest.placeholder = `Class for the ${others} ${pager.current?.kind === "list" ? "unmarked, unlabelled" : "unmarked"}`;
  part.marked.placeholder = `Class for the ${odd} marked`;
  part.marked.disabled = part.unusable.disabled = !odd;
  part.similar.disabled = !focused();
  part.pin.disabled = !marked().some((tile) => tile.decision?.label);
  part.pin.textContent = odd && marked().every((tile) => tile.pinned) ? "Unpin" : "Pin";
}

/** Give the unmarked images a class, rule it out for the marked ones, and turn the page. */
function labelRest(label) {
  const page = pager.current;
  // An image that has not arrived has not been looked at.
  const isSeen = [...part.tiles.querySelectorAll("img")].every((image) => image.complete);
  if (!page || !isSeen) return false;
  const shown = rest().filter((tile) => marking.tiles[page.tiles.indexOf(tile)].firstChild.naturalWidth);
  const odd = page.kind === "list" ? [] : marked();
  const action = { kind: "label", labels: allAs(shown, label), rejected: allAs(odd, label) };
  send({ ...action, suggested: page.label, model: page.model }).then(() => pager.fill());
  say(`${counted(shown.length, "image")}: ${label}`);
  pager.turn(page.kind === "list" ? pathsOf(page.tiles) : []);
  return true;
}

/** Answer for the marked images alone. They leave the page, unless it is a plain list. */
function answerMarked(action, change, words) {
  const page = pager.current;
  const tiles = marked();
  if (!tiles.length) return;
  send(action).then(() => pager.fill());
  say(`${counted(tiles.length, "image")}: ${words}`);
  if (page.kind === "list") tiles.forEach((tile) => Object.assign(tile, change));
  else page.tiles = tilesWhere(false);
  if (page.tiles.length) show();
  else pager.turn([]);
}

function labelMarked(label) {
  const { label: suggested, model } = pager.current;
  const action = { kind: "label", labels: allAs(marked(), label), suggested, model };
  answerMarked(action, { decision: { label }, pinned: false }, label);
}

function markUnusable() {
  answerMarked({ kind: "unusable", paths: pathsOf(marked()) }, { decision: { status: "unusable" } }, "not usable");
}

function togglePins() {
  if (!marked().every((tile) => tile.decision?.label)) return say("Only labelled images can be pinned");
  const pinned = !marked().every((tile) => tile.pinned);
  answerMarked({ kind: pinned ? "pin" : "unpin", paths: pathsOf(marked()) }, { pinned }, pinned ? "pinned" : "unpinned");
}

function pass() {
  if (!pager.current) return;
  pager.turn(pathsOf(pager.current.tiles));
  pager.fill();
}

function lookClosely(tile) {
  if (!tile) return;
  part.closeup.showModal();
  part.caption.textContent = details(tile);
  viewer.show(tile);
}

function restart(wanted) {
  if (wanted) filters.set(wanted);
  pager.restart(filters.values);
  show();
}

/** Typing names the marked images, except in a group, where marks are the exceptions. */
function fieldForTyping() {
  return marked().length && pager.current.kind !== "cluster" ? part.marked : part.rest;
}

export function mount(root) {
  part = partsOf(root);
  marking = new Marking(part.tiles, showCounts);
  filters = new FilterForm(part.filters, () => restart());
  viewer = new Viewer(part.viewer);
  mountPicker(part.rest, labelRest);
  mountPicker(part.marked, labelMarked);
  part.filters.elements.label.onfocus = () => filters.loadChoices();
  part.confirm.onclick = () => (pager.current?.label ? labelRest(pager.current.label) : part.rest.focus());
  part.similar.onclick = () => focused() && restart({ showing: "suggested", like: focused().path });
  part.pin.onclick = togglePins;
  part.unusable.onclick = markUnusable;
  part.pass.onclick = pass;
  part.clear.onclick = () => restart({});
  const keys = {
    Enter: part.confirm.onclick,
    PageDown: pass,
    " ": () => marking.toggle(),
    ArrowLeft: () => marking.move(-1),
    ArrowRight: () => marking.move(1),
    ArrowUp: () => marking.move(-marking.columns),
    ArrowDown: () => marking.move(marking.columns),
    "Mod+a": () => marking.setAll(true),
    Escape: () => marking.setAll(false),
    Delete: markUnusable,
    "Alt+n": markUnusable,
    "Alt+m": part.similar.onclick,
    "Alt+p": togglePins,
    "+": () => lookClosely(focused()),
    "=": () => lookClosely(focused()),
    "/": () => fieldForTyping().focus(),
  };
  bindKeys(root, keys, fieldForTyping);
  listen("stepped", () => isShown(root) && restart());
  listen("overview", () => isShown(root) && !pager.current && pager.fill());
  whenShown(root, () => {
    restart(takeGridFilters());
    filters.loadChoices();
  });
}
