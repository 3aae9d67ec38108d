import assert from "node:assert/strict";
import { test } from "node:test";
import { search } from "../../assets/js/search.js";

const NAMES = `Chestnut sided Warbler, Black-throated Blue Warbler, Barred Owl, Bar-tailed Redshank, Gadwall,
  Gadwall hybrid, Étoile, Blue_Jay, Red-bellied Woodpecker, Taxon 742`.split(/,\s+/);
const CLASSES = NAMES.map((name, count) => ({ name, parent: "", count }));

function onEnter(typed) {
  const { matches, preferred } = search(CLASSES, typed);
  return matches[preferred]?.name;
}

for (const [typed, name] of Object.entries({
  "che sid": "Chestnut sided Warbler",
  chesid: "Chestnut sided Warbler",
  "bar red": "Bar-tailed Redshank",
  barred: "Barred Owl",
  btbw: "Black-throated Blue Warbler",
  "wood red": "Red-bellied Woodpecker",
  gadwall: "Gadwall",
  eto: "Étoile",
  "t 742": "Taxon 742",
  pecker: "Red-bellied Woodpecker",
  "  Snow   Goose ": "Snow Goose",
})) {
  test(`"${typed}" and Enter give ${name}`, () => assert.equal(onEnter(typed), name));
}

test("every class is found by any starts of its words", () => {
  for (const name of NAMES) {
    for (let length = 1; length < 9; length++) {
      const starts = name.split(/[ _-]/).map((word) => word.slice(0, length));
      const found = search(CLASSES, starts.join(" ")).matches.filter((match) => !match.isNew);
      assert.ok(found.map((match) => match.name).includes(name), starts.join(" "));
    }
  }
});

test("a name in another case is the same class, even when asked for as typed", () => {
  for (const [typed, name] of Object.entries({ gadwall: "Gadwall", "blue jay": "Blue_Jay", éTOILE: "Étoile" })) {
    const { matches, asTyped } = search(CLASSES, typed);
    assert.deepEqual([asTyped, matches.some((match) => match.isNew)], [name, false]);
  }
});

test("a number or a lone key makes a class only when asked for", () => {
  for (const typed of ["3", "11", "q", "?!"]) {
    assert.deepEqual([onEnter(typed), search(CLASSES, typed).asTyped], [undefined, typed]);
  }
});

test("Enter in an empty field chooses nothing", () => assert.equal(onEnter(""), undefined));
