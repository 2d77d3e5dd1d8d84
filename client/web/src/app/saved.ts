/** Everything that the app keeps, all of it on the device. */
import { createStore, del, get, set, values } from "idb-keyval";
import { api, body, Refused } from "../api/client";
import type { Advice, Answers, Prediction, Settings } from "../api/types";

export interface Check {
  id: string;
  time: number;
  /** Absent when the browser could not open the file, or there was none. */
  photo?: Blob;
  reading?: Pick<Prediction, "summary" | "caveat" | "label" | "shortlist" | "probabilities" | "attention">;
  onDevice?: boolean;
  answers: Answers;
  /** Absent offline, where urgency cannot be worked out. */
  advice?: Advice;
  donation?: { predictionId: string; token: string };
  note?: string;
}

const checks = createStore("biteai", "checks");

// `crypto.randomUUID` does not exist over plain HTTP.
export const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export function recall(key: string): string {
  try {
    return localStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

export function remember(key: string, value: string): string {
  try {
    localStorage.setItem(key, value);
  } catch {
    // The browser may forbid storage; the app then forgets between visits.
  }
  return value;
}

export const installId = (): string => recall("install-id") || remember("install-id", randomId());

export async function loadSettings(): Promise<Settings | undefined> {
  const cached = recall("settings");
  try {
    const settings = await body(api({ seconds: cached ? 4 : 20 }).GET("/v1/settings"));
    remember("settings", JSON.stringify(settings));
    return settings;
  } catch {
    return cached ? JSON.parse(cached) : undefined;
  }
}

export const history = async (): Promise<Check[]> => (await values<Check>(checks)).sort((a, b) => b.time - a.time);

export const save = (check: Check): Promise<void> => set(check.id, check, checks);

/** Does nothing if the check is not in the history, or no longer. */
export async function amend(id: string, changes: Partial<Check>): Promise<void> {
  const check = await get<Check>(id, checks);
  if (check) await save({ ...check, ...changes });
}

export async function withdraw(check: Check): Promise<void> {
  if (!check.donation) return;
  const { predictionId, token } = check.donation;
  await api({ token })
    .DELETE("/v1/predictions/{id}", { params: { path: { id: predictionId } } })
    .catch((error) => {
      if (!(error instanceof Refused && error.status === 404)) throw error;
    });
  await amend(check.id, { donation: undefined, note: "The photo was withdrawn and erased from the server." });
}

/** Withdraws first: the check holds the only key to its donation. */
export async function forget(check: Check): Promise<void> {
  await withdraw(check);
  await del(check.id, checks);
}
