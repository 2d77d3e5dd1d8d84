import type { Settings } from "../api/types";

/** A reviewer who has signed in. */
export interface Session {
  token: string;
  settings: Settings;
  fail(error: unknown): void;
}
