/** Sentences about a check. They are made when shown, so they follow the language. */
import type { WhyNoServer } from "../api/client";
import { summarize } from "../device/verdict";
import { t } from "../language/translate";
import type { Rulebook } from "../triage";
import { readingOf, UNSURE, type Check } from "./state/case";
import { settings } from "./state/published";

export const className = (rules: Rulebook, id: string): string => rules.classes[id]?.name ?? id.replaceAll("_", " ");

export function photoSummary(check: Check, rules: Rulebook): string | undefined {
  const reading = readingOf(check);
  return check.saidThen?.summary ?? (reading && summarize(reading, rules));
}

/** What the person says they see comes before what the model saw. */
export const headline = (check: Check, rules: Rulebook): string =>
  rules.patterns[String(check.answers.pattern)]?.name ??
  photoSummary(check, rules) ??
  (check.photo ? t("A photo that was not read") : t("Questions with no photo"));

export function answerText(question: Rulebook["questions"][string], answer: boolean | string): string {
  if (answer === UNSURE) return t("Not sure");
  if (typeof answer === "boolean") return answer ? t("Yes") : t("No");
  return question.choices.find(({ id }) => id === answer)?.text ?? answer;
}

export const answered = (check: Check, rules: Rulebook) =>
  Object.values(rules.questions).filter(({ id }) => id in check.answers);

export const whyNoServer = (why: WhyNoServer): string =>
  ({
    unreachable: t("The server could not be reached."),
    busy: t("The server was too busy."),
    rate_limited: t("The server has had too many requests from this connection."),
    needs_key: t("The server needs a key, which this app does not have."),
    failed: t("The server answered with an error."),
  })[why];

export const keepsEveryPhoto = (): boolean => settings.value?.upload.keep === "all";

export const keepingPolicy = (): string =>
  keepsEveryPhoto()
    ? t("This server keeps every photo sent to it, and a reviewer may see it.")
    : t("The server keeps a photo only if you donate it.");
