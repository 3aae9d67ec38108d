// What the expert did, held in the browser until the server says that it is on disk.

import { call } from "./api.js";
import { announce, say } from "./events.js";
import { overview, rememberClass } from "./overview.js";

const RETRY_MS = 1000;
const BATCH = 50;
// One entry for each action, so that two tabs never overwrite each other's.
const prefix = `fieldmark:${overview.project}:${overview.annotator}:`;
const waiters = new Map();
let sending = false;
let serial = 0;

export const outbox = {
  actions: Object.keys(localStorage)
    .filter((name) => name.startsWith(prefix))
    .sort()
    .map((name) => JSON.parse(localStorage.getItem(name))),
  failure: null,
};

/** Queue an action. Resolves with the server's answer once it is stored or refused. */
export function send(action) {
  const [random] = crypto.getRandomValues(new Uint32Array(1));
  const key = `${Date.now()}-${String(serial++).padStart(7, "0")}-${random}`;
  outbox.actions.push({ key, ...action });
  Object.values(action.labels ?? {}).forEach(rememberClass);
  const answered = new Promise((resolve) => waiters.set(key, resolve));
  deliver();
  announce("outbox");
  localStorage.setItem(prefix + key, JSON.stringify({ key, ...action }));
  return answered;
}

export const unsentPaths = () =>
  outbox.actions.flatMap((a) => [...Object.keys({ ...a.labels, ...a.rejected }), ...(a.paths ?? [])]);

async function deliver() {
  if (sending) return;
  sending = true;
  while (outbox.actions.length) {
    const { project, annotator } = overview;
    const actions = outbox.actions.slice(0, BATCH);
    try {
      const answers = await call("actions", { project, annotator, actions });
      outbox.failure = null;
      for (const { key } of actions) settle(key, answers[key]);
    } catch (error) {
      outbox.failure = error.message;
    }
    announce("outbox");
    if (outbox.failure) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  sending = false;
}

function settle(key, answer) {
  if (answer.refused) say(`Not saved: ${answer.refused}`, { problem: true });
  outbox.actions = outbox.actions.filter((action) => action.key !== key);
  localStorage.removeItem(prefix + key);
  waiters.get(key)?.(answer);
  waiters.delete(key);
}

addEventListener("beforeunload", (event) => outbox.actions.length && event.preventDefault());
deliver();
