import { useRef } from "preact/hooks";
import { dateAndTime, t } from "../../../language/translate";
import type { Rulebook } from "../../../triage";
import { Title } from "../../../ui/widgets";
import { DatedPictures } from "../../parts/Photos";
import { urgencyTitle } from "../../parts/Urgency";
import { isSettled, standingAdvice } from "../../state/advice";
import type { Case, Check } from "../../state/case";
import { loadPhoto } from "../../state/photos";
import { answered, answerText, headline, photoSummary } from "../../wording";

// What fits on one page: the first check, and the latest of the rest.
const MOST_SHOWN = 6;
const MOST_REASONS = 3;
const firstAndLatest = <Item,>(items: Item[]) => [...items.slice(0, 1), ...items.slice(1).slice(1 - MOST_SHOWN)];

async function share(text: string, checks: Check[]): Promise<void> {
  const photos = await Promise.all(checks.map((check) => loadPhoto(check.photo!.id)));
  const files = photos.flatMap((photo, index) =>
    photo ? new File([photo], `bite-${index + 1}.jpg`, { type: photo.type }) : [],
  );
  await navigator.share(navigator.canShare({ files }) ? { text, files } : { text });
}

/** One page for a clinician. */
export function Summary({ saved, rules }: { saved: Case; rules: Rulebook }) {
  const page = useRef<HTMLElement>(null);
  const last = saved.checks.at(-1)!;
  const advice = standingAdvice(saved, rules);
  const photographed = firstAndLatest(saved.checks.filter(({ photo }) => photo));
  const earlier = firstAndLatest([...saved.checks.entries()]).slice(0, -1);
  const denied = answered(last, rules).filter(({ id }) => last.answers[id] === false);
  const told = answered(last, rules).filter((question) => !denied.includes(question));
  const summary = photoSummary(last, rules);
  return (
    <>
      <div class="actions">
        <button class="button primary" onClick={() => print()}>
          {t("Print or save as PDF")}
        </button>
        {"share" in navigator && (
          <button class="button" onClick={() => share(page.current!.innerText, photographed).catch(() => undefined)}>
            {t("Share")}
          </button>
        )}
      </div>
      <article ref={page} class="card paper">
        <Title>{t("Summary for a clinician")}</Title>
        <DatedPictures checks={photographed} />
        <section class={`urgency ${advice.urgency}`}>
          <h2>
            {dateAndTime(last.time)}: {urgencyTitle(advice.urgency)}
          </h2>
          <p>{advice.reasons.slice(0, MOST_REASONS).join(" ")}</p>
          {!isSettled(advice) && <p>{t("Some questions were not answered.")}</p>}
        </section>
        {summary && <p>{t("From the photo: {summary}", { summary })}</p>}
        {told.length > 0 && <h2>{t("Reported")}</h2>}
        <ul class="reported">
          {told.map((question) => (
            <li key={question.id}>
              {question.text} <strong>{answerText(question, last.answers[question.id])}</strong>
            </li>
          ))}
        </ul>
        {denied.length > 0 && <h2>{t("Answered no")}</h2>}
        <p class="small">{denied.map(({ text }) => text).join(" ")}</p>
        {earlier.length > 0 && <h2>{t("Earlier checks")}</h2>}
        <ul>
          {earlier.map(([index, check]) => {
            const { urgency, reasons } = standingAdvice(saved, rules, index);
            return (
              <li key={index}>
                {dateAndTime(check.time)}: <strong>{urgencyTitle(urgency)}</strong> ({headline(check, rules)}).{" "}
                {reasons[0]}
              </li>
            );
          })}
        </ul>
        <p class="small">
          {t("Made by BiteAI from the person's own answers and a model's reading of the photo.")} {advice.disclaimer}{" "}
          {t("No clinician has reviewed this advice.")}
        </p>
      </article>
    </>
  );
}
