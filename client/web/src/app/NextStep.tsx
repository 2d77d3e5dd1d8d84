import { useEffect } from "preact/hooks";
import type { Advice } from "../api/types";
import { List } from "../ui/widgets";

export const URGENCY_TITLES: Record<Advice["urgency"], string> = {
  emergency: "Get emergency help now",
  doctor_today: "See a doctor today",
  watch: "Keep an eye on it",
  self_care: "Look after it at home",
};

export function NextStep({ advice, signs, unanswered }: { advice?: Advice; signs: string[]; unanswered: boolean }) {
  // The person may be far down the page, answering questions.
  useEffect(() => {
    if (!advice || advice.urgency === "emergency") scrollTo(0, 0);
  }, [advice?.urgency]);

  if (!advice) {
    return (
      <section class="card signs">
        <p class="eyebrow">What to do now</p>
        <h2>Call emergency services now for</h2>
        <List items={signs} />
        <p class="small">
          Without the server, the app cannot work out how urgent this is. If in doubt, ask a clinician today.
        </p>
      </section>
    );
  }
  return (
    <section class={`card urgency ${advice.urgency}`}>
      <p class="eyebrow">What to do now</p>
      <h2>{URGENCY_TITLES[advice.urgency]}</h2>
      <p>{advice.next_step}</p>
      {advice.urgency === "emergency" && advice.emergency_number && (
        <a class="button call" href={`tel:${advice.emergency_number}`}>
          Call {advice.emergency_number}
        </a>
      )}
      <List items={advice.steps} />
      <p class="why">
        <strong>Why:</strong> {advice.reasons.join(" ")}
      </p>
      {unanswered && (
        <button class="button prompt" onClick={() => document.querySelector(".questions")?.scrollIntoView()}>
          Check for danger signs
        </button>
      )}
    </section>
  );
}
