import assert from "node:assert/strict";
import { test } from "node:test";
import { Outbox } from "../../assets/js/outbox.js";

const label = (path) => ({ kind: "label", labels: { [path]: "Jay" } });
const pathOf = (action) => Object.keys(action.labels)[0];
const failure = (status) => Object.assign(new Error(`error ${status}`), { status });
const receipts = (actions) => Object.fromEntries(actions.map(({ key }) => [key, {}]));
const never = () => new Promise(() => {});
const open = (post, storage = {}, prefix = "me:") => new Outbox({ storage, prefix, post, onChange() {}, retryMs: 1 });

/** Stores each key once, as the real server does. `objection` may throw, before or after storing. */
function server(objection = () => {}) {
  const stored = new Map();
  const post = async (actions) => {
    objection(actions, "before");
    for (const action of actions) stored.set(action.key, pathOf(action));
    objection(actions, "after");
    return receipts(actions);
  };
  return { post, stored: () => [...stored.values()] };
}

test("answers arrive once and in order, however requests and responses are lost", async () => {
  let seed = 1;
  const { post, stored } = server(() => {
    seed = (seed * 48271) % 2147483647;
    if (seed % 2) throw failure();
  });
  const [paths, storage] = [Array.from({ length: 300 }, (_, number) => `${number}.jpg`), {}];
  const outbox = open(post, storage);
  await Promise.all(paths.map((path) => outbox.send(label(path))));
  assert.deepEqual([stored(), storage, outbox.actions, outbox.refusals], [paths, {}, [], []]);
});

for (const status of [undefined, 401, 403, 404, 429, 500, 503]) {
  test(`an answer is kept through failure ${status}`, async () => {
    const [storage, meanwhile] = [{}, []];
    const { post, stored } = server(() => {
      if (meanwhile.length === 3) return;
      meanwhile.push(Object.keys(storage).length);
      throw failure(status);
    });
    assert.deepEqual(await open(post, storage).send(label("a")), {});
    assert.deepEqual([meanwhile.slice(1), stored()], [[1, 1], ["a"]]);
  });
}

for (const status of [400, 413, 422]) {
  test(`an answer refused with ${status} is named and holds up no other`, async () => {
    const { post, stored } = server((actions) => {
      if (actions.some((action) => pathOf(action) === "bad")) throw failure(status);
    });
    const outbox = open(post);
    const found = await Promise.all(["a", "b", "bad", "c"].map((path) => outbox.send(label(path))));
    assert.deepEqual(found, [{}, {}, { refused: `error ${status}` }, {}]);
    assert.deepEqual(stored(), ["a", "b", "c"]);
    assert.equal(outbox.refusals.map(({ action }) => pathOf(action)).join(), "bad");
  });
}

test("a refusal in a receipt is remembered, and a missing receipt is no success", async () => {
  const replies = [() => ({}), ([{ key }]) => ({ [key]: { refused: "gone" } })];
  const outbox = open(async (actions) => replies.shift()(actions));
  assert.deepEqual(await outbox.send(label("a")), { refused: "gone" });
  assert.equal(outbox.refusals[0].reason, "gone");
});

test("the next tab delivers what a closed one left, but not another expert's", async () => {
  const [storage, { post, stored }] = [{}, server()];
  const closed = open(never, storage);
  closed.send(label("a"));
  closed.send(label("b"));
  open(never, storage, "colleague:").send(label("theirs"));
  await open(post, storage).send(label("c"));
  assert.deepEqual([stored(), Object.keys(storage).length], [["a", "b", "c"], 1]);
});

test("an undo is foreseen only among waiting answers", () => {
  const outbox = open(never);
  const foreseen = [label("a"), label("b"), { kind: "undo" }, { kind: "undo" }, label("c"), { kind: "redo" }].map(
    (action) => {
      outbox.send(action);
      return outbox.nextToUndo && pathOf(outbox.nextToUndo);
    },
  );
  assert.deepEqual(foreseen, ["a", "b", "a", undefined, "c", undefined]);
});
