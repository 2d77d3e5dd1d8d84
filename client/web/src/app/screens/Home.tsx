import { dateAndTime, t } from "../../language/translate";
import { Title } from "../../ui/widgets";
import { moveOn } from "../flow";
import { EmergencySigns } from "../parts/EmergencySigns";
import { LanguagePicker } from "../parts/LanguagePicker";
import { PhotoButtons } from "../parts/Photos";
import { UrgencyChip } from "../parts/Urgency";
import { link } from "../routes";
import { standingAdvice } from "../state/advice";
import { allCases, startCheck } from "../state/cases";
import { rules } from "../state/published";
import { keepingPolicy } from "../wording";

export function Home() {
  const [last] = allCases();
  return (
    <>
      <div class="home">
        <Title>{t("What bit me?")}</Title>
        <p class="lead">
          {t("Photograph the mark, close up and in good light. Answer a few questions, and see what to do next.")}
        </p>
      </div>
      <PhotoButtons>{t("Take a photo")}</PhotoButtons>
      <button class="button wide" onClick={() => moveOn(startCheck())}>
        {t("Start without a photo")}
      </button>
      <p class="small">
        {t("This is not a diagnosis.")} {keepingPolicy()}
      </p>
      <LanguagePicker />
      {last && rules.value && (
        <a class="card resume" href={link("case", last.id)}>
          <strong>{t("Your last check")}</strong> <span class="small">{dateAndTime(last.checks.at(-1)!.time)}</span>
          <UrgencyChip advice={standingAdvice(last, rules.value)} />
        </a>
      )}
      <EmergencySigns />
      <a class="button wide" href={link("settings")}>
        {t("Country and privacy")}
      </a>
    </>
  );
}
