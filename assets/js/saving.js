// This page's outbox, joined to the server and to the browser's storage.

import { call } from "./api.js";
import { announce } from "./events.js";
import { Outbox } from "./outbox.js";
import { overview, rememberClass } from "./overview.js";

const { project, annotator } = overview;

export const outbox = new Outbox({
  storage: localStorage,
  prefix: `fieldmark:${project}:${annotator}:`,
  post: (actions) => call("actions", { project, annotator, actions }),
  onChange: () => announce("outbox"),
  retryMs: 1000,
});

/** @param {Action} action */
export function send(action) {
  Object.values(action.labels ?? {}).forEach(rememberClass);
  return outbox.send(action);
}

addEventListener("beforeunload", (event) => outbox.actions.length && event.preventDefault());
