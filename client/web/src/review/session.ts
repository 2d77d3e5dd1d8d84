/** The reviewer who has signed in, and what the page has to tell them. */
import { signal } from "@preact/signals";
import { api, Refused } from "../api/client";
import type { Settings } from "../api/types";

// Kept for this tab only.
export const token = signal(sessionStorage.getItem("token") ?? "");
token.subscribe((value) => sessionStorage.setItem("token", value));
export const settings = signal<Settings>();

/** Why the server cannot be used, until it can again. */
export const problem = signal("");
/** What became of the last decision. */
export const progress = signal("");
/** What happened to a photo on screen. */
export const news = signal("");

export const clearMessages = () => void (problem.value = progress.value = news.value = "");

// A page of thumbnails shares one slow line.
export const service = () => api({ token: token.peek(), seconds: 60 });

export const hasStatus = (error: unknown, status: number) => error instanceof Refused && error.status === status;

export const explain = (error: unknown) =>
  error instanceof Refused ? error.message : "The server cannot be reached. Check your connection.";

export function fail(error: unknown): void {
  problem.value = explain(error);
  if (hasStatus(error, 401)) token.value = "";
}
