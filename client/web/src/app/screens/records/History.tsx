import { useEffect } from "preact/hooks";
import { dateAndTime, t } from "../../../language/translate";
import { Title } from "../../../ui/widgets";
import { isGone, receipts } from "../../donations/receipts";
import { settleDonations } from "../../donations/settle";
import { Picture } from "../../parts/Photos";
import { ReceiptCard, ReceiptChip, receiptsOf } from "../../parts/Receipts";
import { UrgencyChip } from "../../parts/Urgency";
import { link } from "../../routes";
import { standingAdvice } from "../../state/advice";
import { allCases, photoIds } from "../../state/cases";
import { rules } from "../../state/published";
import { headline } from "../../wording";

export function History() {
  const cases = allCases();
  const shown = cases.flatMap(photoIds);
  const withoutCase = receipts.value.filter((receipt) => !isGone(receipt) && !shown.includes(receipt.photoId!));
  useEffect(() => void settleDonations({ donatedToo: true }), []);
  return (
    <>
      <Title>{t("History")}</Title>
      <p class="lead">
        {cases.length
          ? t("Saved on this device only. Open a bite to add a photo, and see if it grows.")
          : t("No checks yet.")}
      </p>
      {cases.map((saved) => {
        const last = saved.checks.at(-1)!;
        return (
          <a key={saved.id} class="card entry" href={link("case", saved.id)}>
            <Picture check={saved.checks.findLast(({ photo }) => photo) ?? last} />
            <span>
              <span class="small">{dateAndTime(last.time)}</span>
              {rules.value && <strong>{headline(last, rules.value)}</strong>}
              {rules.value && <UrgencyChip advice={standingAdvice(saved, rules.value)} />}
              <span>
                {receiptsOf(photoIds(saved)).map((receipt) => (
                  <ReceiptChip key={receipt.id} receipt={receipt} />
                ))}
              </span>
            </span>
          </a>
        );
      })}
      {withoutCase.length > 0 && <h2>{t("Photos from deleted checks")}</h2>}
      {withoutCase.map((receipt) => (
        <ReceiptCard key={receipt.id} receipt={receipt} />
      ))}
      <div class="actions">
        <a class="button primary whole" href={link()}>
          {t("New check")}
        </a>
        <a class="button" href={link("settings")}>
          {t("Country and privacy")}
        </a>
      </div>
    </>
  );
}
