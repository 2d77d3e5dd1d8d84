import type { Review, Submission } from "../api/types";
import { settings } from "./session";

const nameIn = (known: { id: string; name: string }[] | undefined, id: string) =>
  known?.find((each) => each.id === id)?.name ?? id.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export const className = (id: string) => nameIn(settings.value?.classes, id);
export const patternName = (id: string) => nameIn(settings.value?.patterns, id);
export const toneName = (tone: number | string) => `Skin tone ${tone}`;

export const photos = (count: number) => (count === 1 ? "1 photo" : `${count.toLocaleString()} photos`);
export const percent = (share: number) => `${Math.round(share * 100)}%`;
export const dateAndTime = (time: string): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export type Findings = Omit<Review, "decision">;

export function describe(state: Submission["state"], { label, pattern, skin_tone }: Findings = {}): string {
  if (state !== "approved") return state === "waiting" ? "Waiting" : "Rejected";
  const found = [label && className(label), pattern && patternName(pattern), skin_tone && toneName(skin_tone)];
  return `Approved as: ${found.filter(Boolean).join(" · ")}`;
}

export const describeReview = (item: Submission) =>
  describe(item.state, item) + (item.reviewed_at ? ` (${item.reviewer}, ${dateAndTime(item.reviewed_at)})` : "");
