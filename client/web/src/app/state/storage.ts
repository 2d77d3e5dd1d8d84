/** Small records in localStorage. It writes at once, so a reload straight after a tap loses nothing. */
import { signal } from "@preact/signals";

// The origin may be shared with other apps, behind a proxy.
const PREFIX = "biteai:";

/** Set once the browser has refused a write. What could not be saved lasts until the page closes. */
export const cannotSave = signal(false);
const unsaved = new Map<string, unknown>();
const revision = signal(0);
const changed = () => (revision.value = revision.peek() + 1);
addEventListener("storage", changed);
// A page that comes back from the browser's Back cache has missed those events.
addEventListener("pageshow", changed);

function attempt<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A component that reads a record is drawn again when any changes, in this tab or another. */
export function read<Value>(key: string): Value | undefined {
  void revision.value;
  if (unsaved.has(key)) return unsaved.get(key) as Value;
  return attempt(() => JSON.parse(localStorage.getItem(PREFIX + key)!) ?? undefined);
}

export function keys(start = ""): string[] {
  void revision.value;
  const saved = (attempt(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(PREFIX));
  const all = new Set([...saved.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()]);
  return [...all].filter((key) => key.startsWith(start));
}

/** Returns whether the browser saved it. */
export function write(key: string, value: unknown): boolean {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
    cannotSave.value = true;
  }
  changed();
  return !unsaved.has(key);
}

export function remove(key: string): void {
  attempt(() => localStorage.removeItem(PREFIX + key));
  unsaved.delete(key);
  changed();
}

/** Safari otherwise clears a site's data after seven days unused. */
export const askToKeepStorage = () => void navigator.storage?.persist?.().catch(() => undefined);

// `crypto.randomUUID` does not exist over plain HTTP.
export const randomHex = (bytes: number): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join("");
