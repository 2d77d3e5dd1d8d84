import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { judge } from "./verdict";

const vectors = JSON.parse(readFileSync("../../tests/vectors/verdicts.json", "utf8"));

test.each<any>(vectors.cases)("$why", ({ logits, calibrated, label, shortlist, summary }) => {
  const model = { ...vectors.model, calibration: calibrated ? vectors.model.calibration : null };
  expect(judge(logits, model, vectors.settings)).toMatchObject({ label, shortlist, summary });
});
