// How the screens tell each other things.

const bus = new EventTarget();

export const announce = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));

export const listen = (name, handler) => bus.addEventListener(name, (event) => handler(event.detail));

/** Show a line in the bar. A problem stays until it is dismissed. */
export const say = (text, { problem = false } = {}) => announce("message", { text, problem });

export const openScreen = (name) => document.querySelector(`[role="tab"][data-tab-id="${name}"]`).click();

let wanted = null;

/** Open the grid with these filters. It collects them itself, since it may not exist yet. */
export function openGrid(filters) {
  wanted = filters;
  openScreen("grid");
}

export function takeGridFilters() {
  const filters = wanted;
  wanted = null;
  return filters;
}
