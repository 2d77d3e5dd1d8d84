/** Sends a photo that the server may keep. The receipt is saved first: see "Withdrawal" in docs/api.md. */
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { predict, uploadSeconds, type Fields } from "../../api/predictions";
import type { Prediction } from "../../api/types";
import { installId } from "../state/preferences";
import { askToKeepStorage, randomHex } from "../state/storage";
import { amendReceipt, keepReceipt } from "./receipts";
import { settleDonations } from "./settle";

// `crypto.subtle` does not exist over plain HTTP.
const digest = (text: string) => bytesToHex(sha256(utf8ToBytes(text)));

/** Saves a receipt, and gives the function that then uploads. Rejects if the browser cannot save it. */
export async function prepareKeptUpload(file: Blob, photoId: string, storeId: string, fields: Fields) {
  const secret = randomHex(32);
  const token = digest(`delete ${secret}`).slice(0, 48);
  const id = digest(`id ${token}`).slice(0, 32);
  const time = Date.now();
  const sendingUntil = time + 1000 * uploadSeconds(file);
  await keepReceipt({
    id,
    token,
    storeId,
    photoId,
    time,
    state: "unknown",
    byPolicy: !fields.contribute,
    sendingUntil,
  });
  askToKeepStorage();

  return async (): Promise<Prediction> => {
    try {
      const prediction = await predict(file, { ...fields, withdrawal_secret: secret, store_id: storeId }, installId());
      if (prediction.stored) await amendReceipt(id, ["unknown"], { state: "donated" });
      // The server did not try to keep it. After any other reason, a slow store may have kept it after all.
      else if (["no_consent", "disabled"].includes(prediction.not_stored_reason!)) {
        await amendReceipt(id, ["unknown"], { state: "not_donated" });
      }
      return prediction;
    } finally {
      await amendReceipt(id, "any", { sendingUntil: undefined });
      void settleDonations();
    }
  };
}
