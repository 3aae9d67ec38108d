// Sends each key press to the screen that is showing.

import { hit, isShown } from "./dom.js";

/** A key held down must not label image after image, so only these repeat. */
const REPEATING = /^((Shift|Alt)\+Arrow|ArrowUp|ArrowDown|[+=,.<>-]$)/;

/** "Mod+z", "Alt+u", "Shift+ArrowUp" or "?": a character stands for itself. @param {KeyboardEvent} event */
function nameOf(event) {
  // On a Mac, Option turns letters and digits into other characters, so the physical key is used.
  const key = (event.altKey && event.code.match(/^(?:Key|Digit)(.)$/)?.[1]) || event.key;
  const command = event.ctrlKey || event.metaKey;
  if (event.getModifierState("AltGraph")) return event.key;
  // The key left of 1, whatever sign it bears on this keyboard.
  if (event.code === "Backquote" && !command && !event.altKey && !/^[\p{L}\d<>]$/u.test(key)) return "`";
  if (!command && !event.altKey && key.length === 1) return key;
  const modifiers = [command && "Mod", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...modifiers.filter(Boolean), key.length === 1 ? key.toLowerCase() : key].join("+");
}

/** @param {KeyboardEvent} event @param {string} name */
const isForControl = (event, name) =>
  hit(event, "input:not([type=checkbox]), textarea, select") ||
  (["Enter", " "].includes(name) && hit(event, ":is(button, input):focus-visible"));

/**
 * Any letter that has no binding goes to the field that `typeInto` gives.
 * @param {HTMLElement} root @param {Record<string, () => unknown>} bindings @param {() => HTMLElement} [typeInto]
 */
export function bindKeys(root, bindings, typeInto) {
  document.addEventListener("keydown", (event) => {
    const name = nameOf(event);
    if (!bindings[name] && !(typeInto && /^\p{L}$/u.test(name))) return;
    if (event.defaultPrevented || !isShown(root) || document.querySelector("dialog[open]")) return;
    // A dialog that has just closed keeps the focus until the next frame is drawn.
    if (!hit(event, "dialog") && isForControl(event, name)) return;
    if (!bindings[name]) return typeInto?.().focus();
    event.preventDefault();
    if (!event.repeat || REPEATING.test(name)) bindings[name]();
  });
}

/** The four ways to pan, and the keys to zoom. @param {{ zoom(by: number): void, pan(x: number, y: number): void }} view */
export const viewKeys = (view, step = 60) => ({
  "+": () => view.zoom(1.5),
  "=": () => view.zoom(1.5),
  "-": () => view.zoom(1 / 1.5),
  "Shift+ArrowLeft": () => view.pan(step, 0),
  "Shift+ArrowRight": () => view.pan(-step, 0),
  "Shift+ArrowUp": () => view.pan(0, step),
  "Shift+ArrowDown": () => view.pan(0, -step),
});

// A clicked button gives the keyboard back, or the next Enter would press it again.
document.addEventListener("click", (event) => {
  if (event.detail && hit(event, ".fieldmark, [role=tab]")) hit(event, "button, input[type=checkbox]")?.blur();
});
