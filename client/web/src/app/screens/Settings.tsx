import { useState } from "preact/hooks";
import { t } from "../../language/translate";
import { Notice, Title } from "../../ui/widgets";
import { isGone, receipts } from "../donations/receipts";
import { CountryPicker } from "../parts/Call";
import { LanguagePicker } from "../parts/LanguagePicker";
import { ReceiptCard } from "../parts/Receipts";
import { deleteEverything } from "../donations/deleting";
import { keepingPolicy } from "../wording";

export function Settings() {
  const [deletion, setDeletion] = useState<"done" | "failed">();
  const left = receipts.value.filter((receipt) => receipt.orphaned && !isGone(receipt));
  const remove = () =>
    confirm(t("Delete every check and photo here, and withdraw every photo from the server?")) &&
    deleteEverything().then(
      () => setDeletion("done"),
      () => setDeletion("failed"),
    );
  return (
    <>
      <Title>{t("Country and privacy")}</Title>
      <section class="card">
        <CountryPicker />
        <LanguagePicker />
      </section>
      <section class="card">
        <p>
          {t(
            "Your answers and history stay on this device. A framed photo is sent to be read, with no location in it.",
          )}{" "}
          {keepingPolicy()}
        </p>
        <button class="button wide danger" onClick={remove}>
          {t("Delete everything")}
        </button>
        {deletion === "failed" && (
          <Notice>{t("The browser would not delete everything. Clear this site's data in its settings.")}</Notice>
        )}
        {deletion === "done" && (
          <Notice>
            {left.length
              ? t(
                  "Your checks are deleted. The records below stay until the server confirms that their photos are erased.",
                )
              : t("Everything on this device is deleted.")}
          </Notice>
        )}
      </section>
      {left.map((receipt) => (
        <ReceiptCard key={receipt.id} receipt={receipt} />
      ))}
    </>
  );
}
