/** What the service publishes, with the last copy kept for use offline. */
import { signal } from "@preact/signals";
import { api, body } from "../../api/client";
import type { Settings } from "../../api/types";
import type { Rulebook } from "../../triage";
import { language } from "./preferences";
import { read, write } from "./storage";

const RULES_FORMAT = 1;

export const settings = signal(read<Settings>("settings"));
export const rules = signal(read<Rulebook>("rules"));
export const rulesFailed = signal(false);

export async function refreshSettings(): Promise<Settings> {
  const fresh = await body(api().GET("/v1/settings"));
  write("settings", fresh);
  return (settings.value = fresh);
}

export async function refreshRules(): Promise<void> {
  const wanted = language.peek();
  rulesFailed.value = false;
  try {
    const fresh = (await body(api().GET("/v1/advice/rules", { params: { query: { language: wanted } } }))) as Rulebook;
    if (fresh.format !== RULES_FORMAT) throw new Error("These rules need a newer app");
    if (wanted !== language.peek()) return;
    write("rules", fresh);
    rules.value = fresh;
  } catch {
    rulesFailed.value = true;
  }
}
