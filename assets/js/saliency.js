// Lights up the parts of an image that speak for a class, and dims the rest.

const SIDE = 320;
const LIT_SHARE = 0.04;
const DIMMING = 190;

export function drawSaliency(canvas, image, weights) {
  const [rows, columns] = [weights.length, weights[0].length];
  const cells = new ImageData(columns, rows);
  // The strongest few cells are all fully lit, or a single spike would leave the rest dark.
  const full = Math.max(weights.flat().sort((a, b) => b - a)[Math.floor(LIT_SHARE * rows * columns)], 0.1);
  weights.flat().forEach((weight, cell) => (cells.data[4 * cell + 3] = DIMMING * (1 - Math.min(weight / full, 1) ** 1.5)));
  const coarse = new OffscreenCanvas(columns, rows);
  coarse.getContext("2d").putImageData(cells, 0, 0);
  // With the image's proportions, the same object-fit puts the two exactly on top of each other.
  canvas.width = SIDE;
  canvas.height = Math.round((SIDE * image.naturalHeight) / image.naturalWidth);
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(coarse, 0, 0, canvas.width, canvas.height);
  canvas.hidden = false;
}
