/** Photos in IndexedDB, as bytes: Safari's private mode refuses a Blob. */
import { clear, createStore, delMany, get, set } from "idb-keyval";
import { cannotSave } from "./storage";

const store = createStore("biteai-photos", "photos");
const unsaved = new Map<string, Blob>();
const DRAFT = "draft";
let draft: { id: string; file: Blob } | undefined;

/** Returns whether the browser saved it. */
export async function savePhoto(id: string, photo: Blob): Promise<boolean> {
  try {
    await set(id, await photo.arrayBuffer(), store);
    return true;
  } catch {
    unsaved.set(id, photo);
    cannotSave.value = true;
    return false;
  }
}

async function readSaved<Value>(key: string): Promise<Value | undefined> {
  try {
    return await get<Value>(key, store);
  } catch {
    return undefined;
  }
}

export async function loadPhoto(id: string): Promise<Blob | undefined> {
  const bytes = await readSaved<ArrayBuffer>(id);
  return bytes ? new Blob([bytes], { type: "image/jpeg" }) : unsaved.get(id);
}

export async function deletePhotos(ids: string[]): Promise<void> {
  ids.forEach((id) => unsaved.delete(id));
  await delMany(ids, store);
}

export async function deleteEveryPhoto(): Promise<void> {
  draft = undefined;
  unsaved.clear();
  await clear(store);
}

/** The file that is being framed, kept until it has been, so that a reload does not lose it. */
export function saveDraft(id: string, file: Blob): void {
  draft = { id, file };
  file
    .arrayBuffer()
    .then((bytes) => (draft?.id === id ? set(DRAFT, { id, bytes }, store) : undefined))
    .catch(() => undefined);
}

export async function loadDraft(id: string): Promise<Blob | undefined> {
  if (draft?.id === id) return draft.file;
  const saved = await readSaved<{ id: string; bytes: ArrayBuffer }>(DRAFT);
  return saved?.id === id ? new Blob([saved.bytes]) : undefined;
}

export function dropDraft(): void {
  draft = undefined;
  deletePhotos([DRAFT]).catch(() => undefined);
}
