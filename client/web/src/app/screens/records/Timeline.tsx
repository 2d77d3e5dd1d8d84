import { t } from "../../../language/translate";
import type { Rulebook } from "../../../triage";
import { offerFile } from "../../../ui/files";
import { Title } from "../../../ui/widgets";
import { calendarFile } from "../../calendar";
import { deleteAndWithdraw } from "../../donations/deleting";
import { isGone } from "../../donations/receipts";
import { moveOn } from "../../flow";
import { DatedPictures, PhotoButtons } from "../../parts/Photos";
import { receiptsOf } from "../../parts/Receipts";
import { UrgencyBanner } from "../../parts/Urgency";
import { absolute, checkLink, go, link, route } from "../../routes";
import { standingAdvice } from "../../state/advice";
import type { Case } from "../../state/case";
import { photoIds, startCheck } from "../../state/cases";
import { askToKeepStorage } from "../../state/storage";
import { Entry } from "./Entry";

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

async function remove(saved: Case): Promise<void> {
  const onServer = receiptsOf(photoIds(saved)).some((receipt) => !isGone(receipt));
  if (!confirm(onServer ? t("Delete this bite, and withdraw its photos from the server?") : t("Delete this bite?")))
    return;
  const here = route.value;
  await deleteAndWithdraw(saved).catch(() => undefined);
  if (route.value === here) go(link("history"), { replace: true });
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
        {saved.checks.map((_, index) => (
          <li key={index}>
            <Entry saved={saved} index={index} href={checkLink({ caseId, index })} />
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
