import { useState } from "preact/hooks";
import { t } from "../../../language/translate";
import { Notice, Title } from "../../../ui/widgets";
import { keepReceipt, receipts, type Receipt } from "../../donations/receipts";
import { withdraw } from "../../donations/settle";
import { ReceiptCard } from "../../parts/Receipts";

/** Where a withdrawal link leads. Opening it erases nothing, since a chat app may open it for a preview. */
export function Withdraw({ id, token, storeId }: { id?: string; token?: string; storeId?: string }) {
  const [failed, setFailed] = useState(false);
  const known = receipts.value.find((receipt) => receipt.id === id);
  const whole = /^\w+\/[\w-]+$/.test(`${id ?? ""}/${token ?? ""}`);
  const erase = async () => {
    const receipt: Receipt = { id: id!, token: token!, storeId, time: Date.now(), state: "withdrawing" };
    await keepReceipt(receipt);
    await withdraw([receipt]);
  };
  return (
    <>
      <Title>{t("Withdraw a photo")}</Title>
      <Notice>{!whole && t("This link is not complete. Copy the whole of it.")}</Notice>
      <Notice>
        {failed && t("This browser does not let the app save its progress. Open the link in another one.")}
      </Notice>
      {known && <ReceiptCard receipt={known} />}
      {!known && whole && (
        <>
          <p class="lead">{t("This link erases one photo from the server.")}</p>
          <button class="button primary wide" onClick={() => erase().catch(() => setFailed(true))}>
            {t("Withdraw the photo")}
          </button>
        </>
      )}
    </>
  );
}
