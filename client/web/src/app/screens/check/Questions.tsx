import { t } from "../../../language/translate";
import type { Rulebook } from "../../../triage";
import { Title } from "../../../ui/widgets";
import { moveOn, type CheckProps } from "../../flow";
import { PatternChoices } from "../../parts/Patterns";
import { DatedPictures } from "../../parts/Photos";
import { UrgencyBanner } from "../../parts/Urgency";
import { adviceFor, isSettled } from "../../state/advice";
import { UNSURE } from "../../state/case";
import { dispatch, findCheck } from "../../state/cases";

type Props = CheckProps & { questions: Rulebook["questions"][string][] };

export function Questions(props: Props) {
  return (
    <>
      {props.questions[0].choices.length ? <Choice {...props} /> : <Signs {...props} />}
      <UrgencyBanner id={props.id} advice={props.advice} />
    </>
  );
}

function Choice({ id, check, rules, questions: [question] }: Props) {
  const chosen = check.answers[question.id];
  const choose = (answer: string) => {
    dispatch(id, { type: "answered", question: question.id, answer });
    moveOn(id);
  };
  return (
    <section>
      <Title>{question.text}</Title>
      {question.id === "pattern" ? (
        <PatternChoices rules={rules} chosen={chosen} onChoose={choose} />
      ) : (
        <div class="choices">
          {question.choices.map((choice) => (
            <button
              key={choice.id}
              class="choice"
              aria-pressed={chosen === choice.id}
              onClick={() => choose(choice.id)}
            >
              {choice.text}
            </button>
          ))}
        </div>
      )}
      <button class="button wide" aria-pressed={chosen === UNSURE} onClick={() => choose(UNSURE)}>
        {t("Not sure")}
      </button>
    </section>
  );
}

/** The buttons come after the list, so that nobody says no to signs that they have not seen. */
function Signs({ id, saved, check, rules, questions }: Props) {
  const ids = questions.map((question) => question.id);
  const heading = rules.screens.find((screen) => screen.questions.includes(ids[0]))?.heading;
  const anyTicked = ids.some((question) => check.answers[question] === true);
  const photographed = saved.checks.slice(0, id.index + 1).filter(({ photo }) => photo);

  const tick = (question: string, answer: boolean) => {
    dispatch(id, { type: "answered", question, answer });
    const advice = adviceFor(findCheck(id) ?? check, rules);
    if (answer && advice.urgency === "emergency" && isSettled(advice)) moveOn(id);
  };
  const finish = (answer: false | typeof UNSURE) => {
    dispatch(id, { type: "answered the rest", questions: ids, answer });
    moveOn(id);
  };

  return (
    <section>
      <Title>{heading}</Title>
      {ids.includes("spreading") && photographed.length > 1 && <DatedPictures checks={photographed.slice(-2)} />}
      <fieldset class="signs-asked">
        <legend class="small">{t("Tick any that apply.")}</legend>
        {questions.map((question) => (
          <label key={question.id} class="tick">
            <input
              type="checkbox"
              name={question.id}
              checked={check.answers[question.id] === true}
              onChange={(event) => tick(question.id, event.currentTarget.checked)}
            />
            <span>{question.text}</span>
          </label>
        ))}
      </fieldset>
      <div class="actions">
        <button class="button primary whole" onClick={() => finish(false)}>
          {anyTicked ? t("Continue") : t("None of these")}
        </button>
        <button class="button whole" onClick={() => finish(UNSURE)}>
          {anyTicked ? t("Not sure about the others") : t("Not sure")}
        </button>
      </div>
    </section>
  );
}
