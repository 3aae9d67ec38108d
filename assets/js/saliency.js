// Outlines the parts of an image that speak for a class, and dims the rest.

const SIDE = 640;
const LIT_SHARE = 0.04;
const DIMMING = 0.55;
const OUTLINED_FROM = 140;
// Dimming alone cannot be seen on a night frame.
const OUTLINE = [255, 214, 0, 255];

/** @param {HTMLCanvasElement} canvas @param {HTMLImageElement} image @param {number[][]} weights */
export function drawSaliency(canvas, image, weights) {
  const [rows, columns] = [weights.length, weights[0].length];
  const cells = new ImageData(columns, rows);
  // The strongest few cells are all fully lit, or a single spike would leave the rest dark.
  const full = Math.max(weights.flat().sort((a, b) => b - a)[Math.floor(LIT_SHARE * rows * columns)], 0.1);
  for (const [cell, weight] of weights.flat().entries()) cells.data[4 * cell + 3] = (255 * weight) / full;
  const coarse = new OffscreenCanvas(columns, rows);
  coarse.getContext("2d")?.putImageData(cells, 0, 0);
  // With the image's proportions, the same object-fit puts the two exactly on top of each other.
  const scale = SIDE / Math.max(image.naturalWidth, image.naturalHeight);
  const [width, height] = [image.naturalWidth, image.naturalHeight].map((side) => Math.ceil(side * scale));
  Object.assign(canvas, { width, height, hidden: false });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  context.imageSmoothingQuality = "high";
  context.drawImage(coarse, 0, 0, width, height);
  const overlay = context.getImageData(0, 0, width, height);
  const strengths = overlay.data.slice();
  /** @param {number} x @param {number} y */
  const isLit = (x, y) => strengths[4 * (Math.min(y, height - 1) * width + Math.min(x, width - 1)) + 3] > OUTLINED_FROM;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const at = 4 * (y * width + x);
      if (isLit(x, y) !== isLit(x + 2, y) || isLit(x, y) !== isLit(x, y + 2)) overlay.data.set(OUTLINE, at);
      else overlay.data[at + 3] = isLit(x, y) ? 0 : DIMMING * (255 - strengths[at + 3]);
    }
  }
  context.putImageData(overlay, 0, 0);
}
