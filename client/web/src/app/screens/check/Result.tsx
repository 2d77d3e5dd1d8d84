import { useState } from "preact/hooks";
import { dateAndTime, t } from "../../../language/translate";
import { List, Notice, Title } from "../../../ui/widgets";
import { moveOn, type CheckProps } from "../../flow";
import { CountryPicker, EmergencyCall, telephone } from "../../parts/Call";
import { Causes } from "../../parts/Causes";
import { Evidence } from "../../parts/Evidence";
import { Picture } from "../../parts/Photos";
import { ReceiptChip, receiptsOf } from "../../parts/Receipts";
import { urgencyTitle } from "../../parts/Urgency";
import { YourAnswers } from "../../parts/YourAnswers";
import { checkLink, link } from "../../routes";
import { isSettled } from "../../state/advice";
import { readingOf } from "../../state/case";
import { country } from "../../state/preferences";
import { settings } from "../../state/published";
import { headline, photoSummary, whyNoServer } from "../../wording";

const HOURS_FRESH = 6;

export function Result(props: CheckProps) {
  const { id, saved, check, rules, advice } = props;
  const reading = readingOf(check);
  const emergency = advice.urgency === "emergency";
  const receipts = receiptsOf([check.photo?.id]);
  const canDonate = reading && !emergency && settings.value?.upload.keep !== "none";
  return (
    <>
      {id.index < saved.checks.length - 1 && (
        <Notice>
          <a href={checkLink({ ...id, index: saved.checks.length - 1 })}>{t("There is a later check of this bite.")}</a>
        </Notice>
      )}
      <WhatToDo {...props} />
      {(check.photo || check.answers.pattern) && <WhatItLooksLike {...props} />}
      <section class="card">
        <h2>{t("First aid")}</h2>
        <List items={advice.first_aid} />
      </section>
      <div class="actions">
        <a class="button" href={link("case", id.caseId)}>
          {t("Follow this bite")}
        </a>
        <a class="button" href={link("case", id.caseId, "summary")}>
          {t("Print or share")}
        </a>
      </div>

      <div class="card folds">
        <details>
          <summary>{t("Emergency signs and phone numbers")}</summary>
          <List items={advice.emergency_signs} />
          {advice.help_lines.map((line) => (
            <HelpLine key={line.kind + line.number} line={line} />
          ))}
          {!emergency && <CountryPicker />}
        </details>
        <YourAnswers {...props} />
        {reading && (
          <details>
            <summary>{t("How the photo was read")}</summary>
            <Evidence check={check} reading={reading} rules={rules} />
          </details>
        )}
        <details>
          <summary>{t("Sources")}</summary>
          <ul class="sources">
            {advice.sources.map(({ name, url }) => (
              <li key={url}>
                <a href={url} target="_blank" rel="noreferrer">
                  {name}
                </a>
              </li>
            ))}
          </ul>
        </details>
      </div>
      {(canDonate || receipts.length > 0) && (
        <a class="button wide" href={checkLink(id, "donate")}>
          {receipts.length ? t("This photo on the server") : t("Donate this photo")}
          {receipts[0] && <ReceiptChip receipt={receipts[0]} />}
        </a>
      )}
      <p class="small">
        {advice.disclaimer} {t("No clinician has reviewed this advice.")}
      </p>
    </>
  );
}

function WhatToDo({ id, check, advice }: CheckProps) {
  const { urgency, help_lines: lines } = advice;
  const emergency = urgency === "emergency";
  const kinds = advice.set_by.includes("many_stings") ? ["poison", "nurse"] : ["nurse"];
  const adviceLine =
    urgency === "doctor_today" && kinds.flatMap((kind) => lines.filter((line) => line.kind === kind))[0];
  // As it was on arrival, so that the picker does not move once it is used.
  const [countryKnown] = useState(!!country());
  const then = check.saidThen?.urgency;
  return (
    <section class={`card urgency ${urgency}`}>
      {Date.now() - check.time > HOURS_FRESH * 3600 * 1000 && (
        <p class="small">{t("From your answers of {date}", { date: dateAndTime(check.time) })}</p>
      )}
      <Title>{urgencyTitle(urgency)}</Title>
      <p class="next-step">{advice.next_step}</p>
      {adviceLine ? <HelpLine line={adviceLine} main /> : <EmergencyCall quiet={!emergency} />}
      {emergency && !countryKnown && <CountryPicker />}
      {!isSettled(advice) && (
        <button class="button primary wide" onClick={() => moveOn(id)}>
          {t("Answer the remaining questions")}
        </button>
      )}
      {emergency && <List items={advice.steps} />}
      <p class="why">
        <strong>{t("Why:")}</strong> {advice.reasons.join(" ")}
      </p>
      {!emergency && <List items={advice.steps} />}
      {then && then !== urgency && (
        <p class="why">{t("When this was saved, the advice was: {advice}.", { advice: urgencyTitle(then) })}</p>
      )}
      {emergency && countryKnown && <CountryPicker />}
    </section>
  );
}

function HelpLine({ line, main }: { line: CheckProps["advice"]["help_lines"][number]; main?: boolean }) {
  return (
    <a class={main ? "button call" : "button call quiet"} href={telephone(line.number)}>
      <strong>{t("Call {number}", { number: line.number })}</strong>{" "}
      <span>{[line.name, line.note].filter(Boolean).join(". ")}</span>
    </a>
  );
}

function WhatItLooksLike(props: CheckProps) {
  const { id, check, rules } = props;
  const { reading, refusal, whyNoServer: why } = check.photo?.outcome ?? {};
  const [title, summary] = [headline(check, rules), photoSummary(check, rules)];
  const agreed = summary?.startsWith(`${title}.`);
  return (
    <section class="card">
      <div class="beside">
        {check.photo && <Picture check={check} />}
        <div>
          <h2>{title}</h2>
          {agreed && <p class="small">{summary!.slice(title.length + 1)}</p>}
          {summary && !agreed && summary !== title && (
            <p class="small">{t("From the photo: {summary}", { summary })}</p>
          )}
          {check.photo && !reading && (
            <a class="small" href={checkLink(id, "seen")}>
              {!check.photo.outcome
                ? t("Looking at the photo…")
                : refusal
                  ? t("The photo was not usable.")
                  : t("The photo was not read.")}
            </a>
          )}
        </div>
      </div>
      <Causes {...props} />
      <p class="small">
        {[
          why && whyNoServer(why),
          why && reading && t("The photo was read on this device."),
          reading && rules.skin_tone_note,
          check.saidThen?.note,
        ]
          .filter(Boolean)
          .join(" ")}
      </p>
    </section>
  );
}
