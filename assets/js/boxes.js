// Boxes, as shares of the upright image: their names, and what a drag or a key does to them.

const WHOLE = 1e6;
/** The end of a box's name, and of its id. */
const SUFFIX = /@(\d+),(\d+),(\d+),(\d+)$/;

/** @param {string} name @returns {Box | null} */
export function boxOf(name) {
  const numbers = name.match(SUFFIX)?.slice(1);
  return numbers ? /** @type {Box} */ (numbers.map((number) => Number(number) / WHOLE)) : null;
}

/** The path of an item's frame, or its id. @param {string} name */
export const frameName = (name) => name.replace(SUFFIX, "");

/** The frame that an item is in, or is. @param {Picture} item @returns {Picture} */
export const frameOf = ({ path, id }) => ({ path: frameName(path), id: id && frameName(id) });

/** The item that the server makes of this box. @param {Picture} frame @param {Box} box */
export function boxIn(frame, [x, y, width, height]) {
  const [left, top, right, bottom] = [x, y, x + width, y + height].map((share) => Math.round(share * WHOLE));
  const suffix = `@${[left, top, right - left, bottom - top]}`;
  return { path: frame.path + suffix, id: frame.id + suffix, box: /** @type {Box} */ (boxOf(suffix)) };
}

/** @param {number} value */
const within = (value, most = 1) => Math.min(Math.max(value, 0), most);

/** The part of the image between two corners. @param {Point} one @param {Point} other @returns {Box} */
export function between(one, other) {
  const [[x1, y1], [x2, y2]] = [one, other].map((corner) => corner.map((share) => within(share)));
  return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
}

/** `edges` holds the compass points of those that move, or none to move it whole. @type {(box: Box, edges: string, by: Point) => Box} */
export function dragged([x, y, width, height], edges, [right, down]) {
  if (!edges) return [within(x + right, 1 - width), within(y + down, 1 - height), width, height];
  /** @param {string} edge @param {number} by */
  const shift = (edge, by) => (edges.includes(edge) ? by : 0);
  return between(
    [x + shift("w", right), y + shift("n", down)],
    [x + width + shift("e", right), y + height + shift("s", down)],
  );
}

/** The smallest, so that a box within another can be reached. @param {Entry[]} entries @param {Point} point */
export function entryAt(entries, [across, down]) {
  const hits = entries.flatMap((entry) => {
    const [x, y, width, height] = boxOf(entry.path) ?? [];
    if (x === undefined || y === undefined || !width || !height) return [];
    return across >= x && across <= x + width && down >= y && down <= y + height ? { entry, area: width * height } : [];
  });
  return hits.sort((a, b) => a.area - b.area).at(0)?.entry;
}
