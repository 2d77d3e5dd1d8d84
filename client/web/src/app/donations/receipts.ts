/** The means to withdraw each photo that the server may hold. A receipt outlives its case until the photo is gone. */
import { signal } from "@preact/signals";
import { createStore, del, update, values } from "idb-keyval";

export type DonationState =
  /** Sent, or about to be, with no reply yet. */
  | "unknown"
  /** It had not arrived, and the server is being told to turn it away if it still does. */
  | "cancelling"
  | "donated"
  | "not_donated"
  | "withdrawing"
  | "erased"
  /** The server has no such photo, but may not be the one that took it. */
  | "not_found";

export interface Receipt {
  /** The prediction's id. */
  id: string;
  token: string;
  /** Absent from the receipts of the first release. */
  storeId?: string;
  photoId?: string;
  time: number;
  state: DonationState;
  /** Kept because the server keeps every photo, not donated. */
  byPolicy?: boolean;
  /** Until then a tab may still be uploading, so the others must not cancel it. */
  sendingUntil?: number;
  /** Its case is deleted, so the receipt goes too once the photo has. */
  orphaned?: boolean;
}

// Not localStorage, which a browser may not write to disk for some seconds.
const store = createStore("biteai-donations", "receipts");
const otherTabs = new BroadcastChannel("biteai-donations");
otherTabs.onmessage = () => loadReceipts().catch(() => undefined);

export const receipts = signal<Receipt[]>([]);
export const isGone = ({ state }: Receipt): boolean => state === "erased" || state === "not_donated";

export async function loadReceipts(): Promise<Receipt[]> {
  const saved = await values<Receipt | undefined>(store);
  return (receipts.value = saved.filter((receipt) => !!receipt).sort((a, b) => b.time - a.time));
}

async function announce(): Promise<void> {
  otherTabs.postMessage("changed");
  await loadReceipts();
}

/** Rejects if the browser cannot save it. One that is already there is left as it is. */
export async function keepReceipt(receipt: Receipt): Promise<void> {
  await update<Receipt>(receipt.id, (saved) => saved ?? receipt, store);
  await announce();
}

/** Changes a receipt only if it is still in one of the states `from`, so that a late reply cannot turn it back. */
export async function amendReceipt(
  id: string,
  from: DonationState[] | "any",
  changes: Partial<Receipt>,
): Promise<void> {
  const amend = (saved?: Receipt) =>
    saved && (from === "any" || from.includes(saved.state)) ? { ...saved, ...changes } : saved;
  await update<Receipt | undefined>(id, amend, store);
  await announce();
}

export async function dropReceipt(id: string): Promise<void> {
  await del(id, store);
  await announce();
}
