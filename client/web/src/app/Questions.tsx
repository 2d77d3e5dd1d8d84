import type { Answers, Question, Settings } from "../api/types";

interface Props {
  settings: Settings;
  answers: Answers;
  region: string;
  onAnswers(answers: Answers): void;
  onRegion(region: string): void;
}

const optionsOf = (question: Question): [boolean | string, string][] =>
  question.type === "boolean"
    ? [
        [true, "Yes"],
        [false, "No"],
      ]
    : question.choices.map(({ id, text }) => [id, text]);

export function Questions({ settings, answers, region, onAnswers, onRegion }: Props) {
  const inGroup = (group: string) => settings.questions.filter((question) => question.group === group);
  const danger = inGroup("danger");
  const open = danger.filter(({ id }) => !(id in answers));
  const countries = new Intl.DisplayNames("en", { type: "region" });
  const regions = settings.regions.map((code) => [countries.of(code)!, code]).sort();
  const answer = (id: string, value?: boolean | string) => {
    const { [id]: _, ...others } = answers;
    onAnswers(value === undefined ? others : { ...others, [id]: value });
  };

  return (
    <>
      <section class="card questions">
        <h2>How are you feeling?</h2>
        <p class="small">
          This matters more than the photo. Tick all that apply. Your answers are not stored on the server.
        </p>
        {danger.map(({ id, text }) => (
          <label key={id} class="tick row">
            <input
              type="checkbox"
              checked={answers[id] === true}
              onChange={() => answer(id, answers[id] ? undefined : true)}
            />
            <span>{text}</span>
            {answers[id] === false && <span class="chip">No</span>}
          </label>
        ))}
        <button
          class="button"
          disabled={!open.length}
          onClick={() => onAnswers({ ...answers, ...Object.fromEntries(open.map(({ id }) => [id, false])) })}
        >
          {danger.some(({ id }) => answers[id]) ? "None of the others" : "None of these"}
        </button>
        <h2>Where and when</h2>
        <div class="fields">
          {inGroup("setting").map((question) => (
            <label key={question.id}>
              {question.text}
              <select
                value={String(answers[question.id] ?? "")}
                onChange={(event) =>
                  answer(question.id, optionsOf(question)[event.currentTarget.selectedIndex - 1]?.[0])
                }
              >
                <option value="">Not sure</option>
                {optionsOf(question).map(([value, text]) => (
                  <option key={text} value={String(value)}>
                    {text}
                  </option>
                ))}
              </select>
            </label>
          ))}
          <label>
            Which country are you in?
            <select value={region} onChange={(event) => onRegion(event.currentTarget.value)}>
              <option value="">Somewhere else</option>
              {regions.map(([name, code]) => (
                <option key={code} value={code}>
                  {name}
                </option>
              ))}
            </select>
          </label>
        </div>
      </section>
      <AnswersOnPaper questions={settings.questions} answers={answers} open={open.length} />
    </>
  );
}

function AnswersOnPaper({ questions, answers, open }: { questions: Question[]; answers: Answers; open: number }) {
  const told = questions.filter(({ id, group }) => (group === "danger" ? answers[id] : id in answers));
  const words = (question: Question) => optionsOf(question).find(([value]) => value === answers[question.id])?.[1];
  return (
    <p class="print-only">
      <strong>Answers. </strong>
      {told.map((question) => `${question.text} ${words(question)}. `)}
      {open ? `${open} danger questions were not answered.` : "No to every other danger question."}
    </p>
  );
}
