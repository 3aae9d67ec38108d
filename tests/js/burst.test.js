import assert from "node:assert/strict";
import { test } from "node:test";
import { Burst, MOST_SHOWN } from "../../assets/js/burst.js";

const STATES = {
  ".": { label: null, is_open: true, differs: false },
  x: { label: null, is_open: true, differs: true },
  F: { label: "fox", is_open: false, differs: false },
  E: { label: "elk", is_open: false, differs: false },
};
const entries = (states) => [...states].map((state, place) => ({ path: `${place}.jpg`, ...STATES[state] }));
const cardOf = (states, more) => ({ path: "0.jpg", burst: entries(states), ...more });
const standings = (burst) => burst.entries.map((entry) => burst.standing(entry)).join(" ");

test("an answer leaves out what differs and what is labelled, and the first of the rest comes next", () => {
  const burst = new Burst(cardOf("..Fxx"));
  assert.equal(standings(burst), "own in settled out out");
  burst.toggle(burst.entries[3]);
  assert.equal(burst.leftOver.path, "4.jpg");
  burst.toggle(burst.entries[0]);
  assert.equal(standings(burst), "own out settled out out");
  burst.toggle(burst.entries[0]);
  assert.deepEqual([standings(burst), burst.leftOver], ["own in settled in in", undefined]);
});

test("news from the server never adds to an answer, nor moves a mark", () => {
  const card = cardOf("..xF.");
  const burst = new Burst(card);
  card.burst = entries(".x..F.");
  burst.update();
  assert.equal(standings(burst), "own in out out settled");
  burst.keepMarks();
  assert.equal(standings(new Burst(card)), "own in out out settled in");
});

test("going back corrects the frames of that answer, unless they were changed since", () => {
  const card = cardOf("FFEF.", { answer: "fox", along: ["1.jpg", "2.jpg"] });
  assert.equal(standings(new Burst(card)), "own in settled settled out");
});

test("a frame without boxes does not take a box's answer unasked", () => {
  const card = cardOf("...", { path: "0.jpg@1,1,9,9" });
  card.burst[0].path = card.path;
  card.burst[1].path = "1.jpg@1,1,9,9";
  assert.equal(standings(new Burst(card)), "own in out");
});

test("of a long burst, only what fits is answered", () => {
  for (const own of [0, 9, 30, 49]) {
    const burst = new Burst(cardOf(".".repeat(50), { path: `${own}.jpg` }));
    assert.deepEqual([burst.those("own").length, burst.those("in").length], [1, MOST_SHOWN - 1]);
    assert.ok(!burst.entries.includes(burst.leftOver));
  }
});
