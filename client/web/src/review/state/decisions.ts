/** Decisions are saved in the background and in order, each only if nobody has changed the review that was read. */
import { signal } from "@preact/signals";
import { body } from "../../api/client";
import type { Review, Submission } from "../../api/types";
import { explain, hasStatus, news, progress, service } from "../session";
import { describe, photos } from "../wording";

/** With no `review`, the photo goes back to waiting. */
export interface Decision {
  item: Submission;
  review?: Review;
}
interface Change {
  before: Submission;
  after: Submission;
}
/** `now` is absent if the photo is gone. */
type Watcher = (id: string, now?: Submission, undone?: boolean) => void;

export const WITHDRAWN = "A photo was withdrawn by its donor, or has expired. It is gone from this page.";

export const saving = signal<string[]>([]);
/** Somebody else decided first. `item` has their review. */
export const clashes = signal<Decision[]>([]);
export const unsaved = signal<(Decision & { reason: string })[]>([]);
export const canUndo = signal(false);
export const watchers = new Set<Watcher>();

const history: Change[][] = [];
let turn = Promise.resolve();

export const describeDecision = ({ review }: Decision) =>
  describe(!review ? "waiting" : review.decision === "approve" ? "approved" : "rejected", review);

export function decide(decisions: Decision[]): void {
  const fresh = decisions.filter(({ item }) => !saving.value.includes(item.id));
  if (!fresh.length) return;
  news.value = "";
  canUndo.value = true;
  begin(fresh);
  turn = turn.then(async () => {
    const changes = await save(fresh);
    // Even if it is empty, or the next undo would take back an earlier decision in its place.
    history.push(changes);
    const outcomes = [...new Set(changes.map(({ after }) => describe(after.state, after)))];
    const count = changes.length > 1 ? `${photos(changes.length)}. ` : "";
    progress.value = changes.length ? `${count}${outcomes.length > 1 ? "Approved" : outcomes[0]}.` : "";
  });
}

export function undo(): void {
  turn = turn.then(async () => {
    const last = history.pop();
    if (!last) return;
    const reverse = last.map(({ before, after }) => ({ item: after, review: reviewOf(before) }));
    begin(reverse);
    const restored = await save(reverse, true);
    for (const { after } of restored) {
      // A restored review is signed anew, and the undo before this one must expect that.
      const etag = last.find(({ before }) => before.id === after.id)!.before.etag;
      for (const change of history.flat())
        if (change.after.id === after.id && change.after.etag === etag) change.after = after;
    }
    canUndo.value = history.length > 0;
    progress.value = restored.length ? `Undone for ${photos(restored.length)}.` : "Nothing was undone.";
  });
}

export function dismiss(id: string): void {
  clashes.value = clashes.value.filter(({ item }) => item.id !== id);
  unsaved.value = unsaved.value.filter(({ item }) => item.id !== id);
}

/** The next reviewer in this tab takes over nothing of the last one's. */
export function forgetDecisions(): void {
  history.length = 0;
  canUndo.value = false;
  clashes.value = [];
  unsaved.value = [];
}

function reviewOf({ state, label, pattern, skin_tone }: Submission): Review | undefined {
  if (state === "waiting") return undefined;
  return state === "approved" ? { decision: "approve", label, pattern, skin_tone } : { decision: "reject" };
}

function begin(decisions: Decision[]): void {
  const ids = decisions.map(({ item }) => item.id);
  ids.forEach(dismiss);
  saving.value = [...saving.value, ...ids];
}

async function save(decisions: Decision[], undoing = false): Promise<Change[]> {
  const changes: Change[] = [];
  const saveOne = async (decision: Decision) => {
    const { id } = decision.item;
    const tell = (now?: Submission) => watchers.forEach((watcher) => watcher(id, now, undoing));
    try {
      const { now, saved } = await send(decision);
      if (saved) changes.push({ before: decision.item, after: now });
      else clashes.value = [...clashes.value, { ...decision, item: now }];
      tell(now);
    } catch (error) {
      if (hasStatus(error, 404)) {
        news.value = WITHDRAWN;
        tell();
      } else unsaved.value = [...unsaved.value, { ...decision, reason: explain(error) }];
    }
    saving.value = saving.value.filter((other) => other !== id);
  };
  await Promise.all(decisions.map(saveOne));
  return changes;
}

async function send({ item, review }: Decision): Promise<{ now: Submission; saved: boolean }> {
  const params = { path: { id: item.id }, header: { "if-match": item.etag } };
  const route = "/v1/admin/submissions/{id}/review";
  try {
    const call = review ? service().PUT(route, { params, body: review }) : service().DELETE(route, { params });
    return { now: await body(call), saved: true };
  } catch (error) {
    if (!hasStatus(error, 412)) throw error;
    const now = await body(service().GET("/v1/admin/submissions/{id}", { params: { path: params.path } }));
    return { now, saved: false };
  }
}
