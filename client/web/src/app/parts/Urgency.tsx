import type { Advice, Urgency } from "../../api/types";
import { t } from "../../language/translate";
import { checkLink } from "../routes";
import { isAbove, isSettled } from "../state/advice";
import type { CheckId } from "../state/cases";
import { EmergencyCall } from "./Call";

export const urgencyTitle = (urgency: Urgency): string =>
  ({
    emergency: t("Get emergency help now"),
    doctor_today: t("See a doctor today"),
    watch: t("Keep an eye on it"),
    self_care: t("Look after it at home"),
  })[urgency];

export function UrgencyChip({ advice }: { advice: Advice }) {
  return (
    <span>
      <span class={`chip urgency ${advice.urgency}`}>{urgencyTitle(advice.urgency)}</span>
      {!isSettled(advice) && <span class="chip">{t("Not finished")}</span>}
    </span>
  );
}

/** Keeps a pressing urgency in sight on the other screens of a check. It is at the foot, so nothing moves under a finger. */
export function UrgencyBanner({ id, advice }: { id: CheckId; advice: Advice }) {
  if (!isAbove(advice.urgency, "watch")) return null;
  return (
    <div class={`banner urgency ${advice.urgency}`} role="alert">
      <a href={checkLink(id)}>
        {!isSettled(advice) && <span>{t("Until you have answered the rest:")} </span>}
        <strong>{urgencyTitle(advice.urgency)}</strong>
      </a>
      {advice.urgency === "emergency" && <EmergencyCall />}
    </div>
  );
}
