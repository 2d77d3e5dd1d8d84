import { t } from "../../../language/translate";
import { Notice, Title } from "../../../ui/widgets";
import { moveOn, type CheckProps } from "../../flow";
import { Drawing, PatternChoices } from "../../parts/Patterns";
import { PhotoPicker, Picture } from "../../parts/Photos";
import { UrgencyBanner } from "../../parts/Urgency";
import { UNSURE, type Outcome, type Photo } from "../../state/case";
import { dispatch } from "../../state/cases";
import { photoSummary, whyNoServer } from "../../wording";

export function Seen(props: CheckProps & { photo: Photo }) {
  const { outcome } = props.photo;
  // The keys make each a screen of its own, so that a tap meant for one does not land on the next.
  return (
    <>
      {!outcome && <Waiting key="waiting" {...props} />}
      {outcome?.refusal && <Refused key="refused" {...props} outcome={outcome} />}
      {outcome && !outcome.refusal && <Confirm key="confirm" {...props} outcome={outcome} />}
      <UrgencyBanner id={props.id} advice={props.advice} />
    </>
  );
}

function Waiting({ id, check }: CheckProps) {
  return (
    <section>
      <Title>{t("Looking at the photo…")}</Title>
      <div class="looking">
        <Picture check={check} />
      </div>
      <button class="button wide" onClick={() => moveOn(id)}>
        {t("Answer the questions meanwhile")}
      </button>
    </section>
  );
}

function Refused({ id, check, rules, outcome: { refusal, sent } }: CheckProps & { outcome: Outcome }) {
  return (
    <section>
      <Title>{t("Try another photo")}</Title>
      <div class="beside">
        <Picture check={check} />
        <p role="alert">
          {rules.refusals[refusal!] ?? refusal} {!sent && t("Nothing was sent.")}
        </p>
      </div>
      <div class="actions">
        <PhotoPicker caseId={id.caseId} class="primary whole" replace>
          {t("Another photo")}
        </PhotoPicker>
        {refusal === "not_skin" && (
          <button class="button whole" onClick={() => dispatch(id, { type: "examine again", skipGate: true })}>
            {t("It is skin: check it anyway")}
          </button>
        )}
        <button class="button whole" onClick={() => moveOn(id)}>
          {t("Go on without the photo")}
        </button>
      </div>
    </section>
  );
}

function Confirm({ id, check, rules, outcome }: CheckProps & { outcome: Outcome }) {
  const { reading, whyNoServer: why } = outcome;
  const seen = reading?.pattern && reading.pattern.id in rules.patterns ? reading.pattern : undefined;
  const chosen = check.answers.pattern;
  const choose = (answer: string) => {
    dispatch(id, { type: "answered", question: "pattern", answer });
    moveOn(id);
  };
  const about = seen && rules.patterns[seen.id];
  return (
    <section>
      <Title>{about ? t("Is this what you see?") : rules.questions.pattern.text}</Title>
      <div class="beside">
        <Picture check={check} />
        {about ? (
          <p class="verdict">{seen.confident ? about.summary : about.unsure_summary}</p>
        ) : (
          <p>{photoSummary(check, rules) ?? t("The photo could not be read, so choose for yourself.")}</p>
        )}
      </div>
      {reading && why && <p class="small">{`${whyNoServer(why)} ${t("The photo was read on this device.")}`}</p>}
      {!reading && (
        <Notice>
          {why && whyNoServer(why)}{" "}
          <button class="link" onClick={() => dispatch(id, { type: "examine again" })}>
            {t("Try again")}
          </button>
        </Notice>
      )}
      {about && (
        <>
          <button class="choice suggested" aria-pressed={chosen === seen.id} onClick={() => choose(seen.id)}>
            <Drawing pattern={seen.id} />
            <span>
              <strong>{t("Yes: {pattern}", { pattern: about.name })}</strong>{" "}
              <span class="small">{about.description}</span>
            </span>
          </button>
          <h2>{t("No, it is more like")}</h2>
        </>
      )}
      <PatternChoices rules={rules} chosen={chosen} without={seen?.id} onChoose={choose} />
      <button class="button wide" aria-pressed={chosen === UNSURE} onClick={() => choose(UNSURE)}>
        {t("Not sure")}
      </button>
    </section>
  );
}
