// A field that finds a class in a few keys, or creates one.

import { make } from "./dom.js";
import { overview } from "./overview.js";

const SHOWN = 8;
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const wordsOf = (text) => plain(text).split(/[\s_\-./]+/).filter(Boolean);

/** Whether the letters run through the beginnings of the words, as "btbw" or "bla th" does. */
function abbreviates(letters, words) {
  if (!letters) return true;
  return words.some((word, place) => {
    let shared = 0;
    while (shared < letters.length && word[shared] === letters[shared]) shared++;
    const rest = words.slice(place + 1);
    return shared > 0 && [shared, 1].some((used) => abbreviates(letters.slice(used), rest));
  });
}

/** Lower is a better match; -1 is none. */
function rank(name, typed) {
  const [text, query, words] = [plain(name), plain(typed), wordsOf(name)];
  const letters = wordsOf(typed).join("");
  return [
    () => name === typed,
    () => text === query,
    () => text.startsWith(query),
    () => letters && words.map((word) => word[0]).join("") === letters,
    () => letters && abbreviates(letters, words.slice(0, 10)),
    () => text.includes(query),
  ].findIndex((test) => test());
}

function optionsFor(typed) {
  const matches = overview.class_list
    .map((known) => ({ ...known, rank: rank(known.name, typed) }))
    .filter((match) => match.rank >= 0)
    .sort((a, b) => a.rank - b.rank || b.count - a.count || a.name.localeCompare(b.name))
    .slice(0, SHOWN);
  return !typed || matches[0]?.rank === 0 ? matches : [...matches, { name: typed, isNew: true }];
}

/** `choose` returns false if it cannot take the class yet, and the typing is then kept. */
export function mountPicker(input, choose) {
  const list = make("ul", { className: "picker-list", role: "listbox", hidden: true });
  input.after(list);
  Object.assign(input, { role: "combobox", autocomplete: "off", spellcheck: false, maxLength: 200 });
  let options = [];
  let active = 0;
  const typed = () => input.value.normalize("NFC").trim().replace(/\s+/g, " ");

  function pick(name) {
    if (name && choose(name) !== false) close();
  }

  function close() {
    input.value = "";
    input.blur();
  }

  function draw() {
    list.hidden = !options.length;
    list.replaceChildren(
      ...options.map((option, place) =>
        make(
          "li",
          {
            role: "option",
            ariaSelected: String(place === active),
            onmousedown: (event) => (event.preventDefault(), pick(option.name)),
          },
          option.isNew ? `New class “${option.name}”` : option.name,
          make("small", {}, option.isNew ? "Shift+Enter" : [option.parent, option.count].filter(Boolean).join(" · ")),
        ),
      ),
    );
  }

  input.oninput = input.onfocus = () => {
    options = optionsFor(typed());
    active = 0;
    draw();
  };
  input.onblur = () => (list.hidden = true);
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (step !== undefined && options.length) {
      active = (active + step) % options.length;
      draw();
    } else if (event.key === "Enter") pick(event.shiftKey ? typed() : options[active]?.name);
    else if (event.key === "Escape" || (event.key === "Backspace" && input.value.length < 2)) close();
    else return;
    event.preventDefault();
  };
}
