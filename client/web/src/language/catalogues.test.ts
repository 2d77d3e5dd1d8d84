import { expect, test } from "vitest";
import { readCatalogue } from "../../vite.plugins";
import { LANGUAGES } from "./translate";

const sources = import.meta.glob<string>("../app/**/*.{ts,tsx}", { query: "?raw", import: "default", eager: true });
const calls = Object.values(sources).flatMap((source) => [...source.matchAll(/\bt\(\s*("[^"]*")?/g)]);
const slots = (text: string) => text.match(/\{\w+\}/g)?.sort();

test("every message is a literal, so that it can be found", () => {
  expect(calls.filter(([, literal]) => !literal).map(({ input, index }) => input.slice(index, index + 60))).toEqual([]);
});

test.each(Object.keys(LANGUAGES).slice(1))("the %s catalogue has every message, and no stale one", (language) => {
  const catalogue = readCatalogue(`src/language/${language}.po`);
  expect(new Set(Object.keys(catalogue))).toEqual(new Set(calls.map(([, literal]) => JSON.parse(literal))));
  for (const [message, translation] of Object.entries(catalogue)) {
    expect(translation, message).not.toBe("");
    expect(slots(translation), message).toEqual(slots(message));
  }
});
