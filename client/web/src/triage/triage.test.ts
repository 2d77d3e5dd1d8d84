import { execFileSync } from "node:child_process";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { advise, type AdviceRequest, type Rulebook } from ".";

interface Generated {
  rulebooks: Record<string, Rulebook>;
  cases: { language: string; request: AdviceRequest; advice: unknown }[];
}

// Made afresh by the Python on the PATH, so that they cannot go stale.
const options = { cwd: new URL("../../../..", import.meta.url), maxBuffer: 2 ** 28, encoding: "utf8" } as const;
const { rulebooks, cases }: Generated = JSON.parse(
  execFileSync("python", ["-m", "tests.support.advice_cases"], options),
);

test("gives the same whole advice as the Python", { timeout: 120_000 }, () => {
  expect(cases.length).toBeGreaterThanOrEqual(5000);
  for (const { language, request, advice } of cases) {
    const found = advise(rulebooks[language], request);
    // `expect` is slow, so it only describes a difference.
    if (!isDeepStrictEqual(found, advice)) expect(found, JSON.stringify(request)).toStrictEqual(advice);
  }
});

test("an answer that the rules do not know is left open, and hides no emergency", () => {
  const advice = advise(rulebooks.en, { answers: { retired: true, age: "ancient", faint: true } });
  expect(advice.urgency).toBe("emergency");
  expect(advise(rulebooks.en, { answers: { faint: "maybe" } }).next_questions).toContain("faint");
});
