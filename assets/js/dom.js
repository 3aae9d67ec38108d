// Small helpers for building the page. Users' text goes in as text nodes, never as markup.

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** The descendants that have a data-part attribute, by that name. */
export function partsOf(root) {
  return Object.fromEntries([...root.querySelectorAll("[data-part]")].map((e) => [e.dataset.part, e]));
}

export const isShown = (element) => element.offsetParent !== null;

/** Call back each time the element's screen is opened. */
export function whenShown(element, callback) {
  let shown = false;
  new ResizeObserver(() => {
    const before = shown;
    shown = isShown(element);
    if (shown && !before) callback();
  }).observe(element);
}

export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.min(Math.round(100 * share), 99)}%`);

export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export function timeLeft(seconds) {
  if (!seconds) return "";
  if (seconds < 60) return ", under a minute left";
  return seconds < 5400 ? `, ${Math.round(seconds / 60)} min left` : `, ${(seconds / 3600).toFixed(1)} h left`;
}
