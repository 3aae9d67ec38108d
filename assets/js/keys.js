// Sends each key press to the screen that is showing.

import { isShown } from "./dom.js";

/** "Mod+z", "Alt+u", "Shift+ArrowUp" or "?": a character stands for itself, shifted or not. */
function nameOf(event) {
  // On a Mac, Option turns letters into other characters, so the physical key is used.
  const key = event.altKey && event.code.startsWith("Key") ? event.code.slice(3) : event.key;
  const command = event.ctrlKey || event.metaKey;
  if (event.getModifierState("AltGraph")) return event.key;
  if (!command && !event.altKey && key.length === 1) return key;
  const modifiers = [command && "Mod", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...modifiers.filter(Boolean), key.length === 1 ? key.toLowerCase() : key].join("+");
}

/** `bindings` maps key names to handlers; any other letter goes to the field that `typeInto` gives. */
export function bindKeys(root, bindings, typeInto) {
  document.addEventListener("keydown", (event) => {
    if (!isShown(root) || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (event.target.matches("input:not([type=checkbox]), textarea, select")) return;
    const name = nameOf(event);
    const pressesFocused = ["Enter", " "].includes(name) && event.target.matches(":is(button, input):focus-visible");
    if (pressesFocused) return;
    if (bindings[name]) {
      event.preventDefault();
      // A key held down must not label image after image.
      if (!event.repeat || /^(Shift\+Arrow|ArrowUp|ArrowDown|[+=-]$)/.test(name)) bindings[name]();
    } else if (/^\p{L}$/u.test(name)) {
      typeInto?.()?.focus();
    }
  });
}

// A clicked button gives the keyboard back, or the next Enter would press it again.
document.addEventListener("click", (event) => {
  if (event.detail && event.target.closest(".fieldmark, [role=tab]")) {
    event.target.closest("button, input[type=checkbox]")?.blur();
  }
});
