/** Advice is worked out from the saved answers each time it is shown. It is never fetched or saved, so never stale. */
import type { Advice, Urgency } from "../../api/types";
import { advise, type Rulebook } from "../../triage";
import { readingOf, type Case, type Check } from "./case";
import { country } from "./preferences";

const URGENCIES: Urgency[] = ["self_care", "watch", "doctor_today", "emergency"];
export const isAbove = (one: Urgency, other: Urgency): boolean => URGENCIES.indexOf(one) > URGENCIES.indexOf(other);
export const isSettled = (advice: Advice): boolean => !advice.next_questions.length;

export function adviceFor(check: Check, rules: Rulebook): Advice {
  const reading = readingOf(check);
  const request = { answers: check.answers, region: country(), labels: reading?.shortlist };
  return advise(rules, { ...request, photo_pattern: reading?.pattern });
}

/** A follow-up can lower the urgency only once its questions are answered. Until then, the earlier advice stands. */
export function standingAdvice(saved: Case, rules: Rulebook, index = saved.checks.length - 1): Advice {
  const advice = adviceFor(saved.checks[index], rules);
  if (index === 0 || isSettled(advice)) return advice;
  const earlier = standingAdvice(saved, rules, index - 1);
  return isAbove(earlier.urgency, advice.urgency) ? { ...earlier, next_questions: advice.next_questions } : advice;
}
