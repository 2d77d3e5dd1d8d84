/** The saved cases. An event is applied to the record as it is saved now, so tabs cannot overwrite each other. */
import { applyEvent, withCheck, type Case, type Check, type CheckEvent, type Photo } from "./case";
import { deletePhotos } from "./photos";
import { keys, randomHex, read, remove, write } from "./storage";

/** Where a check is saved. */
export interface CheckId {
  caseId: string;
  index: number;
}

const KEY = "case:";

export const findCase = (id: string): Case | undefined => read<Case>(KEY + id);
export const findCheck = ({ caseId, index }: CheckId): Check | undefined => findCase(caseId)?.checks[index];
export const saveCase = (saved: Case): boolean => write(KEY + saved.id, saved);
export const photoIds = ({ checks }: Case): string[] => checks.flatMap(({ photo }) => (photo ? [photo.id] : []));

/** The one last looked at comes first. One that was left before any photo or answer is not listed. */
export const allCases = (): Case[] =>
  keys(KEY)
    .flatMap((key) => read<Case>(key) ?? [])
    .filter(({ checks }) => checks.some(({ photo, answers }) => photo || Object.keys(answers).length))
    .sort((a, b) => b.checks.at(-1)!.time - a.checks.at(-1)!.time);

/** Adds a check to a case, or starts a case with it. */
export function startCheck(caseId?: string, photo?: Photo): CheckId {
  const before: Case = (caseId && findCase(caseId)) || { format: 1, id: randomHex(8), checks: [] };
  const after = withCheck(before, Date.now(), photo);
  saveCase(after);
  deletePhotos(photoIds(before).filter((id) => !photoIds(after).includes(id))).catch(() => undefined);
  return { caseId: after.id, index: after.checks.length - 1 };
}

/** Does nothing if the case has been deleted meanwhile. */
export function dispatch({ caseId, index }: CheckId, event: CheckEvent): void {
  const saved = findCase(caseId);
  if (!saved?.checks[index]) return;
  saveCase({ ...saved, checks: saved.checks.map((check, at) => (at === index ? applyEvent(check, event) : check)) });
}

export async function deleteCase(deleted: Case): Promise<void> {
  remove(KEY + deleted.id);
  await deletePhotos(photoIds(deleted));
}
