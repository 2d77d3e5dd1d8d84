import { useEffect, useState } from "preact/hooks";
import { api, body } from "../api/client";
import type { Answers, Candidate, Settings } from "../api/types";
import { dateAndTime, List, Title } from "../ui/widgets";
import { NextStep, URGENCY_TITLES } from "./NextStep";
import { Questions } from "./Questions";
import { Reading } from "./Reading";
import { amend, recall, remember, type Check } from "./saved";

export function Result({ settings, first }: { settings: Settings; first: Check }) {
  const [answers, setAnswers] = useState<Answers>(first.answers);
  const [region, setRegion] = useState(recall("region"));
  const [advice, setAdvice] = useState(first.advice);
  const labels = first.reading?.shortlist ?? [];

  useEffect(() => {
    if (first.advice && answers === first.answers) return;
    let current = true;
    // If the server cannot say, no urgency is shown: the old one may be too low for the new answers.
    body(api({ seconds: 6 }).POST("/v1/advice", { body: { answers, region, labels } }))
      .catch(() => undefined)
      .then((fresh) => {
        if (!current) return;
        setAdvice(fresh);
        amend(first.id, { answers, advice: fresh }).catch(() => undefined);
      });
    return () => void (current = false);
  }, [answers]);

  const general = settings.general_advice;
  const { first_aid, emergency_signs, emergency_number, sources, disclaimer } = advice ?? general;
  const candidates =
    advice?.candidates ?? labels.flatMap((id) => general.candidates.filter(({ label }) => label === id));
  const changeRegion = (code: string) => {
    setRegion(remember("region", code));
    setAnswers({ ...answers });
  };

  return (
    <article class="result">
      <Title hidden>Your result</Title>
      <p class="print-only">BiteAI check of {dateAndTime(first.time)}</p>
      <NextStep advice={advice} signs={emergency_signs} unanswered={!!first.reading && !Object.keys(answers).length} />
      {first.reading && <Reading settings={settings} check={first} reading={first.reading} />}
      {advice && (
        <div>
          <Questions
            settings={settings}
            answers={answers}
            region={region}
            onAnswers={setAnswers}
            onRegion={changeRegion}
          />
          {Object.keys(answers).length > 0 && (
            <p class={`urgency pinned ${advice.urgency}`} role="status">
              <strong>{URGENCY_TITLES[advice.urgency]}</strong>
              <button class="link" onClick={() => scrollTo(0, 0)}>
                See what to do
              </button>
            </p>
          )}
        </div>
      )}
      <section class="card">
        <h2>First aid</h2>
        <List items={first_aid} />
      </section>
      {candidates.length > 0 && (
        <section class="card candidates">
          <h2>What it may be</h2>
          {candidates.map((candidate) => (
            <About key={candidate.label} candidate={candidate} />
          ))}
        </section>
      )}
      {advice && (
        <section class="card signs">
          <h2>Call {emergency_number ?? "emergency services"} now for</h2>
          <List items={emergency_signs} />
        </section>
      )}
      <div class="actions">
        <button class="button" onClick={() => print()}>
          Print for a doctor
        </button>
        <a class="button primary" href="#">
          New check
        </a>
      </div>
      <footer class="small">
        <p>{disclaimer} No clinician has reviewed this advice.</p>
        <ul class="sources">
          {sources.map(({ name, url }) => (
            <li key={url}>
              <a href={url} target="_blank" rel="noreferrer">
                {name}
              </a>
            </li>
          ))}
        </ul>
      </footer>
    </article>
  );
}

function About({ candidate }: { candidate: Candidate }) {
  return (
    <div class="candidate">
      <h3>{candidate.name}</h3>
      {candidate.clues.map(({ question, text, fits }) => (
        <span key={question} class={fits ? "chip good" : "chip"}>
          {fits ? "Fits" : "Does not fit"}: {text}
        </span>
      ))}
      <p class="looks">{candidate.looks_like}</p>
      <List items={candidate.first_aid} />
      {candidate.watch_for.length > 0 && (
        <p>
          <strong>Watch for.</strong> {candidate.watch_for.join(" ")}
        </p>
      )}
    </div>
  );
}
