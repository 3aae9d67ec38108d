// This page's outbox, joined to the server and to the browser's storage.

import { call } from "./api.js";
import { announce } from "./events.js";
import { asShown, Outbox } from "./outbox.js";
import { overview, rememberClass } from "./overview.js";

const { project, annotator } = overview;

export const outbox = new Outbox({
  storage: localStorage,
  prefix: `fieldmark:${project}:${annotator}:`,
  post: (actions) => call("actions", { project, annotator, actions }),
  onChange: () => announce("outbox"),
  retryMs: 1000,
});

/** @param {Action} action @param {Seen[]} shown What was on the screen as it was given. */
export async function send(action, shown = []) {
  Object.values(action.labels ?? {}).forEach(rememberClass);
  const receipt = await outbox.send(asShown(action, shown));
  if (receipt.notice) announce("message", { text: receipt.notice, problem: true });
  return receipt;
}

addEventListener("beforeunload", (event) => outbox.actions.length && event.preventDefault());
