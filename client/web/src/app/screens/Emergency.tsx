import { t } from "../../language/translate";
import { Notice, Title } from "../../ui/widgets";
import { CountryPicker, EmergencyCall } from "../parts/Call";
import { EmergencySigns } from "../parts/EmergencySigns";
import { refreshRules, rulesFailed } from "../state/published";

/** It needs nothing but the page, so it also stands in for a check until the rules have loaded. */
export function Emergency({ withoutRules }: { withoutRules?: boolean }) {
  return (
    <>
      {withoutRules && (
        <Notice>
          {rulesFailed.value
            ? t("The questions could not be loaded. If in doubt, ask a clinician today.")
            : t("Loading the questions…")}{" "}
          <button class="link" onClick={refreshRules}>
            {t("Try again")}
          </button>
        </Notice>
      )}
      <section class="card urgency emergency">
        <Title>{t("Is it an emergency?")}</Title>
        <p>{t("If the person has any sign below, call your local emergency number now.")}</p>
        <EmergencyCall />
        <CountryPicker />
      </section>
      <EmergencySigns />
    </>
  );
}
