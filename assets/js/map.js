// The Map screen.

import { openGrid } from "./address.js";
import { call, imageUrl } from "./api.js";
import { isShown, partsOf, whenShown } from "./dom.js";
import { listen } from "./events.js";
import { bindKeys, viewKeys } from "./keys.js";
import { overview, waitingText } from "./overview.js";
import { percent, spoken } from "./words.js";
import { Zoom } from "./zoom.js";

const MARGIN = 24;
const HOVER_PIXELS = 14;
/** @type {Record<string, string>} */
const LEGENDS = {
  class: "◆ labelled   ● guessed",
  confidence: "◆ labelled   ● small and blue: sure   ⬤ large and orange: doubtful",
};

/** @param {MapRow} row `left` and `top` are where the dot was last drawn. */
function dotOf([x, y, path, id, label, confidence, isLabelled]) {
  return { x, y, path, id, label, confidence, isLabelled, left: 0, top: 0 };
}

/** @typedef {ReturnType<typeof dotOf>} Dot */

/**
 * @type {Parts<"plot" | "empty" | "legend" | "stale" | "lasso" | "tooltip" | "caption", "whole" | "openView">
 *   & { canvas: HTMLCanvasElement, colouring: HTMLSelectElement, thumbnail: HTMLImageElement }}
 */
let part;
/** @type {Zoom} */ let view;
/** @type {Dot[]} */ let dots = [];
/** @type {number[][] | null} */ let lasso = null;
let isLoading = false;
/** The revision of the project that the dots show. */
let drawnAt = "";

async function load() {
  const revision = String(overview.revision);
  if (isLoading || revision === drawnAt) return;
  isLoading = true;
  const rows = await call("map").catch(() => null);
  isLoading = false;
  if (rows) [dots, drawnAt] = [rows.map(dotOf), revision];
  part.stale.hidden = Boolean(rows) || !dots.length;
  part.plot.hidden = !dots.length;
  part.empty.hidden = dots.length > 0;
  part.empty.textContent = emptyText();
  draw();
}

function emptyText() {
  if (!overview.embedded) return waitingText();
  if (overview.embedded < overview.images)
    return "The map is drawn once all images are ready. You can label meanwhile.";
  return "Drawing the map. This takes up to a minute, and you can label meanwhile.";
}

function draw() {
  const { clientWidth: width, clientHeight: height } = part.plot;
  Object.assign(part.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = /** @type {CanvasRenderingContext2D} */ (part.canvas.getContext("2d"));
  part.whole.disabled = view.scale === 1;
  context.scale(devicePixelRatio, devicePixelRatio);
  const byClass = part.colouring.value === "class";
  part.legend.textContent = LEGENDS[part.colouring.value];
  // The golden angle keeps the hues of consecutive classes far apart.
  const hues = new Map(overview.class_list.map(({ name }, place) => [name, place * 137.5]));
  const style = getComputedStyle(part.plot);
  const size = Math.min(Math.max(170 / Math.sqrt(dots.length), 2), 5) * view.scale ** 0.4;
  context.strokeStyle = style.color;
  for (const dot of dots.toSorted((a, b) => Number(a.isLabelled) - Number(b.isLabelled))) {
    dot.left = (MARGIN + dot.x * (width - 2 * MARGIN)) * view.scale + view.x;
    dot.top = (MARGIN + dot.y * (height - 2 * MARGIN)) * view.scale + view.y;
    const hue = byClass ? hues.get(dot.label) : 50 + 200 * dot.confidence ** 2;
    context.fillStyle = dot.label ? `oklch(0.68 0.15 ${hue} / 0.85)` : "rgb(140 140 140 / 0.7)";
    context.beginPath();
    if (dot.isLabelled) {
      for (const turn of [0, 0.5, 1, 1.5]) {
        context.lineTo(
          dot.left + 1.4 * size * Math.cos(turn * Math.PI),
          dot.top + 1.4 * size * Math.sin(turn * Math.PI),
        );
      }
      context.closePath();
      context.stroke();
    } else context.arc(dot.left, dot.top, byClass ? size : size * (1.8 - 1.2 * dot.confidence), 0, 2 * Math.PI);
    context.fill();
  }
  if (byClass) drawNames(context, style);
}

/**
 * Each class's name in the middle of its dots, the largest first, where there is room.
 * @param {CanvasRenderingContext2D} context @param {CSSStyleDeclaration} style
 */
function drawNames(context, style) {
  Object.assign(context, { font: "600 12px system-ui", textAlign: "center", lineWidth: 3, lineJoin: "round" });
  Object.assign(context, { fillStyle: style.color, strokeStyle: style.backgroundColor });
  const median = (/** @type {number[]} */ values) => values.sort((a, b) => a - b)[values.length >> 1];
  const groups = [...Map.groupBy(dots, (dot) => dot.label)].sort((a, b) => b[1].length - a[1].length);
  /** @type {{ x: number, y: number, reach: number }[]} */
  const placed = [];
  for (const [name, members] of groups) {
    const [x, y] = [median(members.map((dot) => dot.left)), median(members.map((dot) => dot.top)) - 12];
    const reach = context.measureText(name).width / 2 + 6;
    if (placed.some((other) => Math.abs(other.x - x) < other.reach + reach && Math.abs(other.y - y) < 18)) continue;
    placed.push({ x, y, reach });
    const within = view.scale > 1 ? x : Math.min(Math.max(x, reach), part.plot.clientWidth - reach);
    context.strokeText(name, within, y);
    context.fillText(name, within, y);
  }
}

/** @param {PointerEvent} event */
function hover({ offsetX: x, offsetY: y }) {
  const distance = (/** @type {Dot} */ dot) => Math.hypot(dot.left - x, dot.top - y);
  const dot = dots.reduce((best, other) => (distance(other) < distance(best) ? other : best));
  part.tooltip.hidden = distance(dot) > HOVER_PIXELS;
  if (part.tooltip.hidden) return;
  part.thumbnail.src = imageUrl(dot, "small");
  const guess = dot.label ? `${percent(dot.confidence)} ${dot.label}?` : spoken(dot.path);
  part.caption.textContent = dot.isLabelled ? `✓ ${dot.label}` : guess;
  /** @param {number} at @param {number} size @param {number} limit */
  const beside = (at, size, limit) => `${at + size + 16 > limit ? at - size - 16 : at + 16}px`;
  part.tooltip.style.left = beside(x, part.tooltip.offsetWidth, part.plot.clientWidth);
  part.tooltip.style.top = beside(y, part.tooltip.offsetHeight, part.plot.clientHeight);
}

/** @param {Path2D} outline */
function openRegion(outline) {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  const inside = dots.filter((dot) => context?.isPointInPath(outline, dot.left, dot.top));
  if (inside.length) openGrid({ showing: "all", among: inside.map((dot) => dot.path) });
}

const openView = () => openRegion(new Path2D(`M0 0H${part.plot.clientWidth}V${part.plot.clientHeight}H0Z`));

/** @param {HTMLElement} root */
export function mount(root) {
  part = partsOf(root);
  view = new Zoom(part.plot, draw);
  part.colouring.onchange = () => {
    part.colouring.blur();
    draw();
  };
  part.whole.onclick = () => view.reset();
  part.openView.onclick = openView;
  part.canvas.oncontextmenu = (event) => event.preventDefault();
  part.canvas.onpointerdown = (event) => {
    part.canvas.setPointerCapture(event.pointerId);
    part.tooltip.hidden = true;
    lasso = event.shiftKey || event.button ? null : [[event.offsetX, event.offsetY]];
  };
  part.canvas.onpointermove = (event) => {
    if (!lasso) return event.buttons ? view.pan(event.movementX, event.movementY) : hover(event);
    lasso.push([event.offsetX, event.offsetY]);
    part.lasso.setAttribute("points", lasso.join(" "));
  };
  part.canvas.onpointerup = () => {
    if (lasso) openRegion(new Path2D(`M${lasso.join(" ")}Z`));
    lasso = null;
    part.lasso.setAttribute("points", "");
  };
  part.canvas.onpointerleave = () => part.tooltip.toggleAttribute("hidden", true);
  bindKeys(root, { ...viewKeys(view), Escape: () => view.reset(), Enter: openView });
  new ResizeObserver(draw).observe(part.plot);
  listen("overview", () => isShown(root) && load());
  whenShown(root, load);
}
