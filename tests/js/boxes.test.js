import assert from "node:assert/strict";
import { test } from "node:test";
import { between, boxIn, boxOf, dragged, entryAt, frameOf } from "../../assets/js/boxes.js";
import { borrowed, frameFor, revise } from "../../assets/js/cards.js";
import { named, spoken } from "../../assets/js/words.js";

const frame = { path: "site@2/a@1,2,3,4.jpg", id: "hash" };

test("whatever is dragged, the box stays in the image and its name gives it back", () => {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return (2 * seed) / 2147483647 - 0.5;
  };
  for (let round = 0; round < 2000; round++) {
    const drawn = between([random(), random()], [random(), random()]);
    const edges = ["", "n", "e", "sw", "ne"][round % 5];
    const box = dragged(drawn, edges, [random(), random()]);
    if (!edges) assert.deepEqual(box.slice(2), drawn.slice(2));
    if (edges === "n") assert.equal(box[0], drawn[0]);
    const item = boxIn(frame, box);
    const [x, y, width, height] = item.box.map((share) => Math.round(share * 1e6));
    assert.ok(Math.min(x, y, width, height) >= 0 && Math.max(x + width, y + height) <= 1e6);
    assert.ok(item.box.every((share, place) => Math.abs(share - box[place]) < 2e-6));
    assert.deepEqual([boxOf(item.path), frameOf(item)], [item.box, frame]);
  }
});

test("a box is named by its frame", () => {
  const [one, other] = [0.1, 0.2].map((x) => boxIn(frame, [x, 0, 0.5, 0.5]).path);
  assert.equal(boxOf(frame.path), null);
  assert.deepEqual([spoken(frame.path), spoken(one)], [frame.path, `a box in ${frame.path}`]);
  assert.deepEqual([named([one, other]), named([one, frame.path])], ["2 boxes", "2 images"]);
});

test("a click reaches a box within another", () => {
  const [outer, inner] = [boxIn(frame, [0, 0, 0.8, 0.8]), boxIn(frame, [0.4, 0.4, 0.1, 0.1])];
  const at = (share) => entryAt([outer, inner], [share, share]);
  assert.deepEqual([at(0.45), at(0.2), at(0.9)], [inner, outer, undefined]);
});

test("a change reaches the cards of its frame and burst, however often it is told", () => {
  const other = { path: "b.jpg", id: "b" };
  const [old, moved, far] = [frame, frame, other].map((own, place) => boxIn(own, [place / 10, 0, 0.5, 0.5]));
  const card = { frame: { ...frame, boxes: [old] }, burst: [old, far] };
  const stranger = { frame: { ...other, boxes: [far] }, burst: [] };
  for (const own of [card, card, stranger]) {
    revise(own, { gone: old.path, added: moved });
    revise(own, { paths: [far.path], to: { label: "fox", is_open: false } });
  }
  assert.deepEqual(card.frame.boxes, [moved]);
  assert.deepEqual(stranger.frame.boxes, [{ ...far, label: "fox", is_open: false }]);
  assert.deepEqual(frameFor(card, far), stranger.frame);
});

test("new boxes keep the keys that were on show, and gain the frame's classes", () => {
  const names = ["empty", ..."abcdefghijk"];
  const classes = names.map((name, id) => ({ id, name, count: id, is_nothing: !id }));
  const labels = (shown, ...inFrame) => {
    const boxes = inFrame.map((label) => ({ label }));
    const suggestions = [...shown].map((label) => ({ label, probability: 0.5 }));
    const offered = borrowed(suggestions, { boxes }, classes);
    assert.ok(offered.every(({ probability }) => probability === undefined));
    return offered.map(({ label }) => label).join("");
  };
  assert.equal(labels(["empty", "c", "a"], null, "b"), "cabkjihgf");
  assert.equal(labels("cabkjihgf", "b", "k"), "cabkjihgf");
  assert.equal(labels("cabkjihgf", "d"), "cabkjihgd");
});
