// How the screens tell each other things.

const bus = new EventTarget();

/** @template {keyof Announcements} Name @param {Name} name @param {Announcements[Name]} [detail] */
export const announce = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));

/** @template {keyof Announcements} Name @param {Name} name @param {(detail: Announcements[Name]) => void} handler */
export function listen(name, handler) {
  bus.addEventListener(name, (event) => handler(/** @type {CustomEvent} */ (event).detail));
}

/** Show a line in the bar. @param {string} text */
export const say = (text) => announce("message", { text, problem: false });

/** Show a problem until it is dismissed. @param {Error} error */
export const complain = (error) => void announce("message", { text: error.message, problem: true });
