// The project's counts, classes and model, kept fresh by polling.

import { call } from "./api.js";
import { announce } from "./events.js";

const POLL_MS = 1000;

export const overview = { reachable: true };

export async function refreshOverview() {
  const before = String(overview.revision);
  try {
    const now = await call("overview");
    // Another project may have taken over this address. Its facts do not belong on this page.
    overview.reachable = [undefined, now.project].includes(overview.project);
    if (overview.reachable) Object.assign(overview, now);
  } catch {
    overview.reachable = false;
  }
  announce("overview");
  if (String(overview.revision) !== before) announce("changed");
}

const poll = () => refreshOverview().finally(() => setTimeout(poll, POLL_MS));

while (!overview.project) {
  await call("overview").then(
    (now) => Object.assign(overview, now),
    () => new Promise((resolve) => setTimeout(resolve, POLL_MS)),
  );
}
setTimeout(poll, POLL_MS);

/** Make a class findable at once, before the server has listed it. */
export function rememberClass(name) {
  if (!overview.class_list.some((known) => known.name === name)) {
    overview.class_list.push({ name, parent: "", count: 1 });
  }
}

export function checkProgress() {
  const { is_acceptance, answered, of } = overview.check;
  const purpose = is_acceptance ? "Checking guesses to accept" : "Checking accuracy";
  if (answered >= of && is_acceptance) return `${purpose}: ${answered} answered, and it needs a few more.`;
  return `${purpose}: ${answered} of ${is_acceptance ? "about " : ""}${of} answered.`;
}

/** What to say on a screen that has no model to show yet. */
export function waitingText() {
  if (overview.worker.error) return overview.worker.error;
  if (!overview.images) return "No file in this folder could be read as an image. The Data screen says why.";
  return "Getting the first images ready. This takes about half a minute; the very first run also downloads the model (90 MB).";
}
