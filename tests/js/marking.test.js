import assert from "node:assert/strict";
import { test } from "node:test";
import { Marking } from "../../assets/js/marking.js";

const marks = (marking) => [...marking.marked].sort((a, b) => a - b);

test("a drag covers a rectangle, shrinks again, and ends on release", () => {
  const marking = new Marking(12, new Set([0]));
  marking.press(6);
  marking.sweep(9, 4);
  assert.deepEqual(marks(marking), [0, 5, 6, 9, 10]);
  marking.sweep(7, 4);
  marking.release();
  marking.sweep(11, 4);
  assert.deepEqual(marks(marking), [0, 6, 7]);
});

test("a drag from a marked place unmarks", () => {
  const marking = new Marking(6);
  marking.setAll(true);
  marking.press(0);
  marking.sweep(4, 3);
  assert.deepEqual(marks(marking), [2, 5]);
});

test("a run goes either way from the cursor", () => {
  const marking = new Marking(9);
  marking.press(5);
  marking.extend(3);
  assert.deepEqual([marks(marking), marking.cursor], [[3, 4, 5], 3]);
});

test("the cursor starts at the first place and stays on the page", () => {
  const marking = new Marking(5);
  const visited = [3, 3, 3, -9].map((by) => {
    marking.move(by);
    marking.toggle();
    return marking.cursor;
  });
  assert.deepEqual(visited, [0, 3, 4, 0]);
  assert.deepEqual(marks(marking), [3, 4]);
});

test("an empty page has nothing to mark", () => {
  const marking = new Marking(0);
  marking.toggle();
  assert.deepEqual(marks(marking), []);
});
