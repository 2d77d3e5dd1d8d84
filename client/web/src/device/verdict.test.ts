import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { judge, summarize } from "./verdict";

const { model, settings, cases, pattern_head, pattern_cases } = JSON.parse(
  readFileSync("../../tests/vectors/verdicts.json", "utf8"),
);
const byId = (items: any[]) => Object.fromEntries(items.map((item) => [item.id, item]));
const wording = {
  classes: byId(settings.classes),
  patterns: byId(settings.patterns),
  uncertain_summary: settings.texts.uncertain,
  causes_summary: settings.texts.causes,
  or_word: "or",
};

test.each<any>(cases)("$why", ({ logits, calibrated, label, shortlist, summary }) => {
  const verdict = judge({ logits }, { ...model, calibration: calibrated ? model.calibration : null }, settings);
  expect(verdict).toMatchObject({ label, shortlist, pattern: null });
  expect(summarize(verdict, wording)).toBe(summary);
});

test.each<any>(pattern_cases)("$why", ({ logits, pattern_logits, label, pattern, confident, summary }) => {
  const verdict = judge({ logits, patternLogits: pattern_logits }, { ...model, pattern_head }, settings);
  expect(verdict).toMatchObject({ label, pattern: { id: pattern, confident } });
  expect(summarize(verdict, wording)).toBe(summary);
});
