import { t } from "../../language/translate";
import { ask, type CheckProps } from "../flow";
import { answered, answerText } from "../wording";

export function YourAnswers({ id, check, rules }: CheckProps) {
  const screens = rules.screens
    .map((screen) => ({
      ...screen,
      questions: answered(check, rules).filter((question) => screen.questions.includes(question.id)),
    }))
    .filter(({ questions }) => questions.length);
  if (!screens.length) return null;
  return (
    <details>
      <summary>{t("Your answers")}</summary>
      {screens.map(({ heading, questions }) => {
        const told = questions.filter((question) => check.answers[question.id] !== false);
        const words = told.map(
          (question) => `${heading ? question.text : ""} ${answerText(question, check.answers[question.id])}`,
        );
        return (
          <button
            key={questions[0].id}
            class="answer"
            onClick={() =>
              ask(
                id,
                questions.map((question) => question.id),
              )
            }
          >
            <strong>{heading ?? questions[0].text}</strong>
            {(told.length ? words : [t("None of these")]).map((line) => (
              <span key={line}>{line}</span>
            ))}
            <span class="link">{t("Change")}</span>
          </button>
        );
      })}
    </details>
  );
}
