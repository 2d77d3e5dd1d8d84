/** Takes over what the first release saved: checks in IndexedDB, each with its photo and its delete token. */
import { createStore, del, values } from "idb-keyval";
import type { Answers, Urgency } from "../../api/types";
import { keepReceipt } from "../donations/receipts";
import type { Check, Reading } from "./case";
import { findCase, saveCase } from "./cases";
import { savePhoto } from "./photos";
import { read, write } from "./storage";

interface ReleasedCheck {
  id: string;
  time: number;
  photo?: Blob;
  reading?: Omit<Reading, "pattern"> & { summary: string };
  answers: Answers;
  advice?: { urgency: Urgency };
  donation?: { predictionId: string; token: string };
  note?: string;
}

const released = createStore("biteai", "checks");

/** Runs at every start, since a tab with the old app may still be saving. A check is removed only once it is copied. */
export async function adoptReleasedHistory(): Promise<void> {
  adoptPreferences();
  for (const check of await values<ReleasedCheck>(released)) if (await adopt(check)) await del(check.id, released);
}

function adoptPreferences(): void {
  // Its keys had no prefix, so they may be another app's. Its settings tell.
  if (!localStorage.getItem("settings")?.includes('"general_advice"')) return;
  for (const [old, key] of Object.entries({ region: "country", "install-id": "install-id" })) {
    const value = localStorage.getItem(old);
    if (value && read(key) === undefined) write(key, value);
    localStorage.removeItem(old);
  }
  localStorage.removeItem("settings");
}

async function adopt({ id, time, photo, reading, answers, advice, donation, note }: ReleasedCheck): Promise<boolean> {
  if (donation)
    await keepReceipt({ id: donation.predictionId, token: donation.token, photoId: id, time, state: "donated" });
  const photoSaved = !photo || (await savePhoto(id, photo));
  const check: Check = {
    time,
    // A HEIC was read, and could be donated, though no picture of it was saved.
    photo: { id, outcome: reading?.shortlist.length ? { reading: { ...reading, pattern: null } } : {} },
    answers,
    screens: [],
    // A note about a donation is left out: its receipt says how that stands now.
    saidThen: { urgency: advice?.urgency, summary: reading?.summary, note: donation ? undefined : note },
  };
  return saveCase(findCase(id) ?? { format: 1, id, checks: [check] }) && photoSaved;
}
