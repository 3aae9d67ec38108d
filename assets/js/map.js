// The Map screen.

import { call, imageUrl } from "./api.js";
import { isShown, partsOf, percent, whenShown } from "./dom.js";
import { listen, openGrid } from "./events.js";
import { overview, waitingText } from "./overview.js";

const MARGIN = 24;
const HOVER_PIXELS = 14;
const LEGENDS = {
  class: "◆ labelled   ● guessed",
  confidence: "◆ labelled   ● small and blue: sure   ⬤ large and orange: doubtful",
};

let part;
let dots = [];
let lasso = null;
let view = { scale: 1, x: 0, y: 0 };
let isLoading = false;

async function load() {
  if (isLoading) return;
  isLoading = true;
  const rows = await call("map").catch(() => null);
  isLoading = false;
  if (rows) dots = rows.map(([x, y, path, id, label, confidence, isLabelled]) => ({ x, y, path, id, label, confidence, isLabelled }));
  part.plot.hidden = !dots.length;
  part.empty.hidden = dots.length > 0;
  part.empty.textContent = !overview.embedded
    ? waitingText()
    : overview.embedded < overview.images
      ? "The map is drawn once all images are ready. You can label meanwhile."
      : "Drawing the map. This takes up to a minute, and you can label meanwhile.";
  draw();
}

function draw() {
  const { clientWidth: width, clientHeight: height } = part.plot;
  Object.assign(part.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = part.canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const byClass = part.colouring.value === "class";
  part.legend.textContent = LEGENDS[part.colouring.value];
  // The golden angle keeps the hues of consecutive classes far apart.
  const hues = new Map(overview.class_list.map(({ name }, place) => [name, place * 137.5]));
  const style = getComputedStyle(part.plot);
  const size = Math.min(Math.max(170 / Math.sqrt(dots.length), 2), 5) * view.scale ** 0.4;
  context.strokeStyle = style.color;
  for (const dot of dots.toSorted((a, b) => a.isLabelled - b.isLabelled)) {
    dot.left = (MARGIN + dot.x * (width - 2 * MARGIN)) * view.scale + view.x;
    dot.top = (MARGIN + dot.y * (height - 2 * MARGIN)) * view.scale + view.y;
    const hue = byClass ? hues.get(dot.label) : 50 + 200 * dot.confidence ** 2;
    context.fillStyle = dot.label ? `oklch(0.68 0.15 ${hue} / 0.85)` : "rgb(140 140 140 / 0.7)";
    context.beginPath();
    if (dot.isLabelled) {
      for (const [x, y] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) context.lineTo(dot.left + 1.4 * size * x, dot.top + 1.4 * size * y);
      context.closePath();
      context.stroke();
    } else context.arc(dot.left, dot.top, byClass ? size : size * (1.8 - 1.2 * dot.confidence), 0, 2 * Math.PI);
    context.fill();
  }
  if (byClass) drawNames(context, style);
}

/** Each class's name in the middle of its dots, the largest first, where there is room. */
function drawNames(context, style) {
  Object.assign(context, { font: "600 12px system-ui", textAlign: "center", lineWidth: 3, lineJoin: "round" });
  Object.assign(context, { fillStyle: style.color, strokeStyle: style.backgroundColor });
  const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  const groups = [...Map.groupBy(dots, (dot) => dot.label)].sort((a, b) => b[1].length - a[1].length);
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

function hover({ offsetX: x, offsetY: y }) {
  const distance = (dot) => Math.hypot(dot.left - x, dot.top - y);
  const dot = dots.reduce((best, other) => (distance(other) < distance(best) ? other : best));
  part.tooltip.hidden = distance(dot) > HOVER_PIXELS;
  if (part.tooltip.hidden) return;
  part.thumbnail.src = imageUrl(dot, "small");
  part.caption.textContent = dot.isLabelled ? `✓ ${dot.label}` : dot.label ? `${percent(dot.confidence)} ${dot.label}?` : dot.path;
  const beside = (at, size, limit) => `${at + size + 16 > limit ? at - size - 16 : at + 16}px`;
  part.tooltip.style.left = beside(x, part.tooltip.offsetWidth, part.plot.clientWidth);
  part.tooltip.style.top = beside(y, part.tooltip.offsetHeight, part.plot.clientHeight);
}

function closeLasso() {
  const outline = new Path2D(`M${(lasso ?? []).join(" ")}Z`);
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  const inside = dots.filter((dot) => context.isPointInPath(outline, dot.left, dot.top));
  lasso = null;
  part.lasso.setAttribute("points", "");
  if (inside.length) openGrid({ showing: "all", among: inside.map((dot) => dot.path) });
}

function zoom(event) {
  event.preventDefault();
  const scale = Math.min(Math.max(view.scale * Math.exp(-event.deltaY / 400), 1), 30);
  const moved = (at, offset, side) => Math.min(0, Math.max(at - ((at - offset) * scale) / view.scale, side * (1 - scale)));
  view = { scale, x: moved(event.offsetX, view.x, part.plot.clientWidth), y: moved(event.offsetY, view.y, part.plot.clientHeight) };
  draw();
}

export function mount(root) {
  part = partsOf(root);
  part.colouring.onchange = draw;
  part.canvas.onwheel = zoom;
  part.canvas.onpointerdown = (event) => {
    part.canvas.setPointerCapture(event.pointerId);
    part.tooltip.hidden = true;
    lasso = [[event.offsetX, event.offsetY]];
  };
  part.canvas.onpointermove = (event) => {
    if (!lasso) return hover(event);
    lasso.push([event.offsetX, event.offsetY]);
    part.lasso.setAttribute("points", lasso.join(" "));
  };
  part.canvas.onpointerup = closeLasso;
  part.canvas.onpointerleave = () => (part.tooltip.hidden = true);
  new ResizeObserver(draw).observe(part.plot);
  listen("changed", () => isShown(root) && load());
  listen("overview", () => isShown(root) && !dots.length && load());
  whenShown(root, load);
}
