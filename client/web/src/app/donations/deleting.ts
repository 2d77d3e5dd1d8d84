/** Deleting a case also withdraws its photos. The receipts stay until the server has erased them. */
import type { Case } from "../state/case";
import { deleteCase, photoIds } from "../state/cases";
import { deleteEveryPhoto } from "../state/photos";
import { keys, remove } from "../state/storage";
import { loadReceipts } from "./receipts";
import { withdraw } from "./settle";

// A browser that cannot open its database has never donated.
const savedReceipts = () => loadReceipts().catch(() => []);

export async function deleteAndWithdraw(saved: Case): Promise<void> {
  const own = (await savedReceipts()).filter(({ photoId }) => photoIds(saved).includes(photoId!));
  await withdraw(own, { orphaned: true });
  await deleteCase(saved);
}

/** The published rules and settings stay, since they say nothing of the person and the app needs them offline. */
export async function deleteEverything(): Promise<void> {
  await withdraw(await savedReceipts(), { orphaned: true });
  for (const key of keys()) if (key !== "rules" && key !== "settings") remove(key);
  await deleteEveryPhoto();
}
