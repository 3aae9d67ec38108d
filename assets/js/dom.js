// Small helpers for building the page. Users' text goes in as text nodes, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string | false)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false));
  return element;
}

/** The descendants that have a data-part attribute, by that name. @template P @param {HTMLElement} root */
export function partsOf(root) {
  const parts = [...root.querySelectorAll("[data-part]")].map((part) => [part.getAttribute("data-part"), part]);
  return /** @type {P} */ (Object.fromEntries(parts));
}

/** @param {Event} event @param {string} selector @returns {HTMLElement | null} */
export const hit = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);

/** Keep the first option, and the choice if it is still there. @param {HTMLSelectElement} select @param {string[]} values */
export function offer(select, values, chosen = select.value) {
  select.replaceChildren(select.options[0], ...values.map((value) => make("option", { value }, value)));
  select.value = values.includes(chosen) ? chosen : "";
}

/** @param {HTMLElement} element */
export const isShown = (element) => element.offsetParent !== null;

/** Call back each time the element's screen is opened. @param {HTMLElement} element @param {() => void} callback */
export function whenShown(element, callback) {
  let shown = false;
  new ResizeObserver(() => {
    const before = shown;
    shown = isShown(element);
    if (shown && !before) callback();
  }).observe(element);
}
