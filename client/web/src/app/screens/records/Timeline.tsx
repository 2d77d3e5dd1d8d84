import { dateAndTime, t } from "../../../language/translate";
import type { Rulebook } from "../../../triage";
import { offerFile } from "../../../ui/files";
import { Title } from "../../../ui/widgets";
import { calendarFile } from "../../calendar";
import { deleteAndWithdraw } from "../../donations/deleting";
import { isGone } from "../../donations/receipts";
import { moveOn } from "../../flow";
import { DatedPictures, PhotoButtons, Picture } from "../../parts/Photos";
import { ReceiptChip, receiptsOf } from "../../parts/Receipts";
import { UrgencyBanner, UrgencyChip } from "../../parts/Urgency";
import { absolute, checkLink, go, link } from "../../routes";
import { standingAdvice } from "../../state/advice";
import type { Case } from "../../state/case";
import { photoIds, startCheck } from "../../state/cases";
import { askToKeepStorage } from "../../state/storage";
import { headline } from "../../wording";

const DAY = 24 * 3600 * 1000;
const REMINDER_DAYS = 3;

function remind({ id }: Case): void {
  askToKeepStorage();
  const reminder = calendarFile({
    id,
    start: new Date(Date.now() + DAY),
    days: REMINDER_DAYS,
    title: t("Look at the bite again"),
    description: t("Is it growing? Take another photo, and compare."),
    url: absolute(link("case", id)),
  });
  offerFile(new Blob([reminder], { type: "text/calendar" }), "biteai-reminder.ics");
}

function remove(saved: Case): void {
  const onServer = receiptsOf(photoIds(saved)).some((receipt) => !isGone(receipt));
  if (!confirm(onServer ? t("Delete this bite, and withdraw its photos from the server?") : t("Delete this bite?")))
    return;
  go(link("history"), { replace: true });
  deleteAndWithdraw(saved).catch(() => undefined);
}

export function Timeline({ saved, rules }: { saved: Case; rules: Rulebook }) {
  const caseId = saved.id;
  const photographed = saved.checks.filter(({ photo }) => photo);
  return (
    <>
      <Title>{t("Follow this bite")}</Title>
      {photographed.length > 1 ? (
        <DatedPictures checks={[photographed[0], photographed.at(-1)!]} />
      ) : (
        <p class="lead">
          {t("A mark that grows from day to day needs a doctor. Photograph it daily, from the same distance.")}
        </p>
      )}
      <PhotoButtons caseId={caseId}>{t("Add today's photo")}</PhotoButtons>
      <ol class="timeline">
        {saved.checks.map((check, index) => (
          <li key={index}>
            <a class="card entry" href={checkLink({ caseId, index })}>
              <Picture check={check} />
              <span>
                <span class="small">{dateAndTime(check.time)}</span>
                <strong>{headline(check, rules)}</strong>
                <UrgencyChip advice={standingAdvice(saved, rules, index)} />
                <span>
                  {receiptsOf([check.photo?.id]).map((receipt) => (
                    <ReceiptChip key={receipt.id} receipt={receipt} />
                  ))}
                </span>
              </span>
            </a>
          </li>
        ))}
      </ol>
      <div class="actions">
        <button class="button whole" onClick={() => moveOn(startCheck(caseId))}>
          {t("Check again without a photo")}
        </button>
        <button class="button whole" onClick={() => remind(saved)}>
          {t("Remind me in my calendar")}
        </button>
        <a class="button" href={link("case", caseId, "summary")}>
          {t("Print or share")}
        </a>
        <button class="button danger" onClick={() => remove(saved)}>
          {t("Delete")}
        </button>
      </div>
      <UrgencyBanner id={{ caseId, index: saved.checks.length - 1 }} advice={standingAdvice(saved, rules)} />
    </>
  );
}
