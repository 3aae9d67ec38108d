// Which screen is open, and the Grid's filters. The address holds both, so a reload changes nothing.

import { say } from "./events.js";

/** @returns {HTMLElement[]} */
const tabs = () => Array.from(document.querySelectorAll('[role="tab"][data-tab-id]'));
const openTab = () => tabs().find((tab) => tab.ariaSelected === "true");

function read() {
  const [screen, query] = location.hash.slice(1).split("?");
  // A region of the map is too long for an address, so it lies in the history entry.
  const filters = { ...Object.fromEntries(new URLSearchParams(query)), among: history.state?.among };
  return { screen, filters: /** @type {Wanted} */ (filters) };
}

let wanted = read().filters;

function write() {
  const screen = openTab()?.dataset.tabId;
  if (!screen) return;
  const { among, ...fields } = screen === "grid" ? wanted : {};
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString();
  history.replaceState({ among }, "", `#${screen}${query && `?${query}`}`);
}

export const gridFilters = () => wanted;

/** @param {Wanted} filters */
export function keepGridFilters(filters) {
  wanted = filters;
  write();
}

/** @param {string} name */
export function openScreen(name) {
  const tab = tabs().find(({ dataset }) => dataset.tabId === name);
  tab?.click();
}

/** @param {Wanted} filters */
export function openGrid(filters) {
  wanted = filters;
  openScreen("grid");
}

/** @param {number} by */
export function switchScreen(by) {
  const all = tabs();
  all.at((all.findIndex((tab) => tab.ariaSelected === "true") + by) % all.length)?.click();
}

/** Open the screen that the address names, once Gradio has drawn its tabs, and keep the address true. */
export function followAddress() {
  const list = openTab()?.parentElement;
  if (!list) return void requestAnimationFrame(followAddress);
  new MutationObserver(() => {
    write();
    say("");
  }).observe(list, { subtree: true, attributeFilter: ["aria-selected"] });
  openScreen(read().screen);
  addEventListener("hashchange", () => location.reload());
}
