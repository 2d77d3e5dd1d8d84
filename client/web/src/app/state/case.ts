/** A case is one bite, followed over time. It changes only by the events below, and every screen is a function of it. */
import type { WhyNoServer } from "../../api/client";
import type { Answers, Urgency } from "../../api/types";
import type { Verdict } from "../../device/verdict";

export const UNSURE = "unsure";

export interface Reading extends Verdict {
  attention?: number[][] | null;
}

/** What came of a photo. With neither a reading nor a refusal, no model could be run. */
export interface Outcome {
  reading?: Reading;
  /** A key of the rules' `refusals`, or the server's own words. */
  refusal?: string;
  sent?: boolean;
  whyNoServer?: WhyNoServer;
}

export interface Photo {
  /** Its key in the photo store. */
  id: string;
  /** The person was told that the server keeps every photo. */
  toldKept?: boolean;
  skipGate?: boolean;
  /** Absent while the photo is being examined. */
  outcome?: Outcome;
}

/** One look at the bite. */
export interface Check {
  time: number;
  photo?: Photo;
  answers: Answers;
  /** The questions of each screen shown so far, so that Back finds it as it was. */
  screens: string[][];
  /** What the first release said of a check that it saved. */
  saidThen?: { urgency?: Urgency; summary?: string; note?: string };
}

export interface Case {
  format: 1;
  id: string;
  /** Oldest first, and never empty. */
  checks: Check[];
}

export type CheckEvent =
  | { type: "shown"; questions: string[] }
  | { type: "answered"; question: string; answer: boolean | string }
  /** "None of these" or "not sure". Neither undoes a yes, which may have come from another tab. */
  | { type: "answered the rest"; questions: string[]; answer: false | typeof UNSURE }
  | { type: "examined"; photoId: string; outcome: Outcome }
  | { type: "examine again"; skipGate?: boolean };

export function applyEvent(check: Check, event: CheckEvent): Check {
  const { answers, photo, screens } = check;
  switch (event.type) {
    case "shown":
      return screenOf(check, event.questions) < 0 ? { ...check, screens: [...screens, event.questions] } : check;
    case "answered":
      return { ...check, answers: { ...answers, [event.question]: event.answer } };
    case "answered the rest": {
      const rest = event.questions.filter((id) => answers[id] !== true).map((id) => [id, event.answer]);
      return { ...check, answers: { ...answers, ...Object.fromEntries(rest) } };
    }
    // The first reading stands: a second tab's could lower the urgency.
    case "examined":
      if (photo?.id !== event.photoId || photo.outcome?.reading) return check;
      return { ...check, photo: { ...photo, outcome: event.outcome } };
    case "examine again":
      if (!photo || photo.outcome?.reading) return check;
      return { ...check, photo: { ...photo, skipGate: event.skipGate || photo.skipGate, outcome: undefined } };
  }
}

export const screenOf = (check: Check, questions: string[]): number =>
  check.screens.findIndex((screen) => screen.join() === questions.join());

export const readingOf = (check: Check): Reading | undefined => check.photo?.outcome?.reading;

// Any question that is not named here is asked again, which is the safe mistake.
const LASTING = [
  ...["age", "travel", "earlier_allergic_reaction", "weak_immunity", "very_weak_immunity"],
  ...["many_stings", "scorpion_sting", "body_part", "place", "overnight", "pets", "feeling"],
];
const LASTING_IF_YES = ["tick_seen", "tick_attached_long"];
const TWO_DAYS = 48 * 3600 * 1000;

/** Adds a check, with the answers that cannot have changed. It replaces a last check that came to nothing. */
export function withCheck({ checks, ...rest }: Case, time: number, photo?: Photo): Case {
  const earlier = checks.filter((check, index) => index < checks.length - 1 || !cameToNothing(check));
  const lasting = Object.entries(earlier.at(-1)?.answers ?? {}).filter(
    ([id, answer]) =>
      (LASTING.includes(id) && answer !== UNSURE) ||
      (LASTING_IF_YES.includes(id) && answer === true) ||
      (id === "since" && answer === "over_2_days"),
  );
  if (earlier.length && time - earlier[0].time >= TWO_DAYS) lasting.push(["since", "over_2_days"]);
  return { ...rest, checks: [...earlier, { time, photo, answers: Object.fromEntries(lasting), screens: [] }] };
}

const cameToNothing = (check: Check) =>
  !!check.photo?.outcome?.refusal && !check.screens.length && !("pattern" in check.answers);
