import { useState } from "preact/hooks";
import { dateAndTime, t } from "../../language/translate";
import { dropReceipt, isGone, receipts, type Receipt } from "../donations/receipts";
import { withdraw } from "../donations/settle";
import { absolute, link } from "../routes";

export const receiptsOf = (photoIds: (string | undefined)[]): Receipt[] =>
  receipts.value.filter(({ photoId }) => photoId && photoIds.includes(photoId));

function describe({ state, byPolicy }: Receipt): [title: string, detail: string] {
  switch (state) {
    case "unknown":
    case "cancelling":
      return [
        t("Not known yet"),
        t("The server has not said whether it kept the photo. The app keeps asking while it is open."),
      ];
    case "donated":
      return [byPolicy ? t("Kept by the server") : t("Donated"), t("The server has this photo.")];
    case "not_donated":
      return [byPolicy ? t("Not kept") : t("Not donated"), t("The server did not keep this photo.")];
    case "withdrawing":
      return [t("Being withdrawn"), t("The photo may still be on the server. The app keeps asking while it is open.")];
    case "erased":
      return [t("Erased"), t("The server no longer has this photo.")];
    case "not_found":
      return [t("Not found"), t("This server does not have the photo, but it may not be the one that took it.")];
  }
}

export function ReceiptChip({ receipt }: { receipt: Receipt }) {
  return <span class={receipt.state === "donated" ? "chip good" : "chip"}>{describe(receipt)[0]}</span>;
}

export function ReceiptCard({ receipt }: { receipt: Receipt }) {
  const [title, detail] = describe(receipt);
  const canWithdraw = !isGone(receipt) && receipt.state !== "withdrawing";
  const forget = () =>
    confirm(t("Without this record, you cannot withdraw the photo. Remove it?")) && dropReceipt(receipt.id);
  return (
    <section class="card receipt">
      <div role="status">
        <h2>{title}</h2>
        <p>{detail}</p>
      </div>
      <p class="small">{dateAndTime(receipt.time)}</p>
      {!isGone(receipt) && <WithdrawalLink receipt={receipt} />}
      {canWithdraw && (
        <button class="button" onClick={() => withdraw([receipt])}>
          {t("Withdraw the photo")}
        </button>
      )}
      {receipt.state === "not_found" && (
        <button class="button" onClick={forget}>
          {t("Remove this record")}
        </button>
      )}
    </section>
  );
}

function WithdrawalLink({ receipt: { id, token, storeId } }: { receipt: Receipt }) {
  const [copied, setCopied] = useState(false);
  // After the `#`, which a browser never sends.
  const address = absolute(link("withdraw", id, token, storeId));
  return (
    <>
      <label class="field">
        {t("Withdrawal link")}
        <input type="text" readOnly value={address} onFocus={(event) => event.currentTarget.select()} />
      </label>
      <p class="small">
        {t("Keep this link elsewhere. It works on any device, even if this browser clears its data.")}
      </p>
      {navigator.clipboard && (
        <button
          class="button"
          onClick={() =>
            navigator.clipboard.writeText(address).then(
              () => setCopied(true),
              () => setCopied(false),
            )
          }
        >
          {copied ? t("Copied") : t("Copy the link")}
        </button>
      )}
    </>
  );
}
