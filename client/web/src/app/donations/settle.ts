/** Asks the server until each receipt's state is certain: see "Withdrawal" in docs/api.md. */
import { api, body, Refused } from "../../api/client";
import { amendReceipt, dropReceipt, isGone, loadReceipts, type Receipt } from "./receipts";

const RETRY_MS = 10_000;
let retry: ReturnType<typeof setTimeout> | undefined;

const isOpen = ({ state }: Receipt) => ["unknown", "cancelling", "withdrawing"].includes(state);

/** `donatedToo` also learns of photos that were erased from elsewhere, by their link or by the operator. */
export async function settleDonations({ donatedToo = false } = {}): Promise<void> {
  const saved = () => loadReceipts().catch(() => []);
  for (const receipt of await saved()) {
    if (isOpen(receipt) || (donatedToo && receipt.state === "donated")) await settle(receipt).catch(() => undefined);
  }
  const receipts = await saved();
  for (const receipt of receipts) if (receipt.orphaned && isGone(receipt)) await dropReceipt(receipt.id);
  clearTimeout(retry);
  if (receipts.some(isOpen)) retry = setTimeout(settleDonations, RETRY_MS);
}

/** The wish is saved first, so it is carried out even if the server cannot be reached now. */
export async function withdraw(receipts: Receipt[], changes: Partial<Receipt> = {}): Promise<void> {
  for (const { id } of receipts) {
    await amendReceipt(id, ["unknown", "cancelling", "donated", "not_found"], { state: "withdrawing" });
    await amendReceipt(id, "any", changes);
  }
  void settleDonations();
}

async function settle(receipt: Receipt): Promise<void> {
  const { id, token, storeId } = receipt;
  if (receipt.state === "withdrawing" || receipt.state === "cancelling") return erase(receipt);

  const status = await body(api({ token }).GET("/v1/predictions/{id}", { params: { path: { id } } }));
  const move = (state: Receipt["state"]) => amendReceipt(id, [receipt.state], { state });
  if (status.state === "stored") {
    return amendReceipt(id, [receipt.state], { state: "donated", storeId: status.store_id });
  }
  if (status.store_id !== storeId) return;
  if (status.state === "erased") return move("erased");
  if (status.state === "erasing") return move("withdrawing");
  if (receipt.state === "donated" || Date.now() < (receipt.sendingUntil ?? 0)) return;

  await move("cancelling");
  const cancelling = (await loadReceipts()).find((saved) => saved.id === id && saved.state === "cancelling");
  if (cancelling) await erase(cancelling);
}

async function erase({ id, token, storeId, state }: Receipt): Promise<void> {
  const gone = state === "cancelling" ? "not_donated" : "erased";
  try {
    const { response } = await api({ token }).DELETE("/v1/predictions/{id}", { params: { path: { id } } });
    // A store can only vouch for itself: a copy of it may answer for a photo that the first still holds.
    const ours = !storeId || response.headers.get("X-Store-Id") === storeId;
    if (response.status === 204) await amendReceipt(id, [state], { state: ours ? gone : "not_found" });
  } catch (error) {
    // A reply with no code is a proxy's, and says nothing about the photo.
    if (!(error instanceof Refused && error.code && [401, 404].includes(error.status))) throw error;
    const certain = error.status === 404 && error.headers.get("X-Store-Id") === storeId;
    await amendReceipt(id, [state], { state: certain ? gone : "not_found" });
  }
}
