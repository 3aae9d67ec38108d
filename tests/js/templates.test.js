// tsc takes a script's word for the parts of its template, so the two are compared here.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

function namesIn(file, pattern) {
  const text = readFileSync(new URL(`../../assets/${file}`, import.meta.url), "utf8");
  return Array.from(text.matchAll(pattern), (match) => match[1]);
}

const MORE_SCRIPTS = { label: ["drawing", "filmstrip", "reasons"] };

for (const screen of ["checks", "grid", "label", "map", "statusbar", "tuning"]) {
  test(`the ${screen} template has every part that its scripts use`, () => {
    const present = namesIn(`templates/${screen}.html`, /data-part="(\w+)"/g);
    const scripts = [screen, ...(MORE_SCRIPTS[screen] ?? [])];
    const used = scripts.flatMap((script) => namesIn(`js/${script}.js`, /\bpart\.(\w+)/g));
    assert.ok(used.length);
    for (const name of used) assert.ok(present.includes(name), name);
  });
}
