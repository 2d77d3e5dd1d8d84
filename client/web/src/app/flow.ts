/** Which screen of a check comes next. */
import type { Advice } from "../api/types";
import type { Rulebook } from "../triage";
import { checkLink, go } from "./routes";
import { adviceFor, isSettled } from "./state/advice";
import { screenOf, type Case, type Check } from "./state/case";
import { dispatch, findCheck, type CheckId } from "./state/cases";
import { country } from "./state/preferences";
import { rules } from "./state/published";

/** What each screen of a check is drawn from. */
export interface CheckProps {
  id: CheckId;
  saved: Case;
  check: Check;
  rules: Rulebook;
  advice: Advice;
}

export function ask(id: CheckId, questions: string[], replace = false): void {
  dispatch(id, { type: "shown", questions });
  go(checkLink(id, "ask", screenOf(findCheck(id)!, questions)), { replace });
}

/** To the next questions, or else the result. The country waits until the emergency signs have been asked. */
export function moveOn(id: CheckId, replace = false): void {
  const check = findCheck(id);
  const advice = check && rules.value && adviceFor(check, rules.value);
  const show = (...step: string[]) => go(checkLink(id, ...step), { replace });
  if (!advice) show("next");
  else if (country() === undefined && check.screens.length && advice.urgency !== "emergency") show("country");
  else if (isSettled(advice)) show();
  else ask(id, advice.next_questions, replace);
}
