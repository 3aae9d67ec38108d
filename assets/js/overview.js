// The project's counts, classes and model, kept fresh by polling.

import { call } from "./api.js";
import { announce } from "./events.js";
import { naturally } from "./words.js";

const POLL_MS = 1000;

/** @returns {Promise<Overview>} */
const first = () => call("overview").catch(() => new Promise((done) => setTimeout(done, POLL_MS)).then(first));

/** `trouble` says why these facts are out of date. @type {Overview & { trouble?: string }} */
export const overview = await first();

export async function refreshOverview() {
  const before = String(overview.revision);
  try {
    const now = await call("overview");
    if (now.project !== overview.project) throw new Error("Another project now answers at this address.");
    Object.assign(overview, now, { trouble: undefined });
  } catch (error) {
    overview.trouble = /** @type {Error} */ (error).message;
  }
  announce("overview");
  if (String(overview.revision) !== before) announce("changed");
}

const poll = () => setTimeout(() => refreshOverview().finally(poll), POLL_MS);
poll();

export const classNames = () => overview.class_list.map(({ name }) => name).sort(naturally);

/** @param {string} name @returns {ClassRef} */
export const classRef = (name) => overview.class_list.find((known) => known.name === name)?.id ?? name;

export const nothingClass = () => overview.class_list.find(({ is_nothing }) => is_nothing)?.name;

/** Make a new class findable at once, before the server has listed it. @param {ClassRef} name */
export function rememberClass(name) {
  if (typeof name === "string" && !overview.class_list.some((known) => known.name === name)) {
    overview.class_list.push({ name, parent: "", count: 1 });
  }
}

/** @param {Check} check */
export function checkProgress({ is_acceptance, answered, of }) {
  const purpose = is_acceptance ? "Checking guesses to accept" : "Checking accuracy";
  if (answered >= of && is_acceptance) return `${purpose}: ${answered} answered, and it needs a few more.`;
  return `${purpose}: ${answered} of ${is_acceptance ? "about " : ""}${of} answered.`;
}

/** What to say on a screen that has no model to show yet. */
export function waitingText() {
  const trouble = overview.trouble ?? overview.worker.error;
  if (trouble) return trouble;
  if (!overview.images) return "No file in this folder could be read as an image. The Data screen says why.";
  return "Getting the first images ready. This takes about half a minute; the very first run also downloads the model (90 MB).";
}
