import type { Candidate } from "../../api/types";
import { t } from "../../language/translate";
import { List } from "../../ui/widgets";
import type { CheckProps } from "../flow";
import { UNSURE } from "../state/case";
import { dispatch } from "../state/cases";
import { answerText } from "../wording";

const NO_BITES = "no_bites";

/** Every cause on the shortlist, since the reasons may name any of them. */
export function Causes(props: CheckProps) {
  const candidates = props.advice.candidates.filter(({ label }) => label !== NO_BITES);
  if (!candidates.length) return null;
  return (
    <>
      <h3>{t("What may have caused it")}</h3>
      {candidates.map((candidate) => (
        <Cause key={candidate.label} candidate={candidate} />
      ))}
      <Clues {...props} />
    </>
  );
}

function Cause({ candidate: { name, clues, looks_like, first_aid, watch_for } }: { candidate: Candidate }) {
  return (
    <details class="cause">
      <summary>
        {name}{" "}
        {clues.map(({ question, text, fits }) => (
          <span key={question} class={fits ? "chip good" : "chip"}>
            {fits ? t("Fits: {clue}", { clue: text }) : t("Does not fit: {clue}", { clue: text })}
          </span>
        ))}
      </summary>
      <p>{looks_like}</p>
      <List items={[...first_aid, ...watch_for]} />
    </details>
  );
}

/** The questions that are on no screen, because they never change the urgency. */
function Clues({ id, check, rules }: CheckProps) {
  const asked = rules.screens.flatMap((screen) => screen.questions);
  const questions = Object.values(rules.questions).filter((question) => !asked.includes(question.id));
  return (
    <details class="cause clues">
      <summary>{t("Narrow it down")}</summary>
      {questions.map((question) => {
        const answers = [UNSURE, ...(question.choices.length ? question.choices.map(({ id }) => id) : [true, false])];
        const choose = (index: number) =>
          dispatch(id, { type: "answered", question: question.id, answer: answers[index] });
        return (
          <label key={question.id} class="field">
            {question.text}
            <select
              value={String(check.answers[question.id] ?? UNSURE)}
              onChange={(event) => choose(event.currentTarget.selectedIndex)}
            >
              {answers.map((answer) => (
                <option key={String(answer)} value={String(answer)}>
                  {answerText(question, answer)}
                </option>
              ))}
            </select>
          </label>
        );
      })}
    </details>
  );
}
