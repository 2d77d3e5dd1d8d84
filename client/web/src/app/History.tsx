import { useEffect, useState } from "preact/hooks";

import { describeFailure } from "./examine";
import { dateAndTime, Notice, Title, useObjectUrl } from "../ui/widgets";
import { URGENCY_TITLES } from "./NextStep";
import { forget, history, withdraw, type Check } from "./saved";

function Picture({ check }: { check: Check }) {
  const url = useObjectUrl(check.photo);
  return url ? <img src={url} alt={`Photo of ${dateAndTime(check.time)}`} /> : <span class="blank" />;
}

export function History({ onOpen }: { onOpen(check: Check): void }) {
  const [checks, setChecks] = useState<Check[]>();
  const [chosen, setChosen] = useState<string[]>([]);
  const [problem, setProblem] = useState("");
  const reload = () => history().then(setChecks, () => setChecks([]));
  useEffect(() => void reload(), []);

  const change = (action: Promise<void>) =>
    action
      .then(
        () => setProblem(""),
        (error) => setProblem(`The photo is still on the server. ${describeFailure(error)}`),
      )
      .then(reload);
  const remove = (check: Check) =>
    confirm(check.donation ? "Delete this check, and withdraw its photo from the server?" : "Delete this check?") &&
    change(forget(check));
  const toggle = (id: string) =>
    setChosen(chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen.slice(-1), id]);
  const compared = checks?.filter(({ id }) => chosen.includes(id)).reverse() ?? [];

  return (
    <section class="history">
      <Title>History</Title>
      <p class="lead">
        {checks?.length === 0
          ? "No checks yet. They are saved on this device only."
          : "Saved on this device only. Tick two to compare: a mark that grows needs a doctor."}
      </p>
      <Notice>{problem}</Notice>
      {compared.length === 2 && (
        <div class="card compare">
          {compared.map((check) => (
            <figure key={check.id}>
              <Picture check={check} />
              <figcaption class="small">{dateAndTime(check.time)}</figcaption>
            </figure>
          ))}
        </div>
      )}
      {checks?.map((check) => (
        <div key={check.id} class="card entry">
          <Picture check={check} />
          <div>
            <p class="small">{dateAndTime(check.time)}</p>
            <button class="link summary" onClick={() => onOpen(check)}>
              {check.reading?.summary}
            </button>
            {check.advice && (
              <span class={`chip urgency ${check.advice.urgency}`}>{URGENCY_TITLES[check.advice.urgency]}</span>
            )}
            {check.donation && <span class="chip good">Donated</span>}
          </div>
          <div class="tools">
            <label class="tick">
              <input type="checkbox" checked={chosen.includes(check.id)} onChange={() => toggle(check.id)} />
              Compare
            </label>
            {check.donation && (
              <button class="link" onClick={() => change(withdraw(check))}>
                Withdraw donation
              </button>
            )}
            <button class="link" onClick={() => remove(check)}>
              Delete
            </button>
          </div>
        </div>
      ))}
      <div class="actions">
        <a class="button primary" href="#">
          New check
        </a>
      </div>
    </section>
  );
}
