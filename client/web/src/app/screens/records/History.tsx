import { useEffect } from "preact/hooks";
import { t } from "../../../language/translate";
import { Title } from "../../../ui/widgets";
import { isGone, receipts } from "../../donations/receipts";
import { settleDonations } from "../../donations/settle";
import { ReceiptCard } from "../../parts/Receipts";
import { link } from "../../routes";
import { allCases, photoIds } from "../../state/cases";
import { Entry } from "./Entry";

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
      {cases.map((saved) => (
        <Entry key={saved.id} saved={saved} href={link("case", saved.id)} />
      ))}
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
