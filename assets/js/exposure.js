// Brightness and contrast for dark frames. They change every image on the screen, and no file.

const STEP = 1.25;
const [FEWEST_STEPS, MOST_STEPS] = [-4, 10];

/** The button shows the setting while there is one, and resets it. Returns the keys. @param {HTMLElement} button */
export function mountExposure(button) {
  let steps = [0, 0];
  /** @param {number[]} wanted */
  const set = (...wanted) => {
    steps = wanted.map((count) => Math.min(Math.max(count, FEWEST_STEPS), MOST_STEPS));
    const [brightness, contrast] = steps.map((count) => `${Math.round(100 * STEP ** count)}%`);
    button.hidden = !steps.some(Boolean);
    button.textContent = `Brightness ${brightness}, contrast ${contrast}`;
    const filter = button.hidden ? "none" : `brightness(${brightness}) contrast(${contrast})`;
    document.body.style.setProperty("--exposure", filter);
  };
  button.onclick = () => set(0, 0);
  return {
    ",": () => set(steps[0] - 1, steps[1]),
    ".": () => set(steps[0] + 1, steps[1]),
    "<": () => set(steps[0], steps[1] - 1),
    ">": () => set(steps[0], steps[1] + 1),
    "Alt+0": () => set(0, 0),
  };
}
