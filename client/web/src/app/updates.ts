/** Keeps the app itself ready for use offline, and up to date. */
import { signal } from "@preact/signals";
import { registerSW } from "virtual:pwa-register";
import { route } from "./routes";
import { cannotSave } from "./state/storage";

const HOUR = 3600 * 1000;
export const updateReady = signal(false);

export function keepAppCurrent(): void {
  registerSW({
    immediate: true,
    onNeedReload: () => (updateReady.value = true),
    onRegisteredSW(_, registration) {
      const look = () => void registration?.update().catch(() => undefined);
      setInterval(look, HOUR);
      addEventListener("online", look);
      document.addEventListener("visibilitychange", () => document.hidden || look());
    },
  });
  // On the way home or to the history, where a reload interrupts nothing: no camera, upload or question is open.
  route.subscribe(([screen = "home"]) => {
    if (updateReady.peek() && !cannotSave.peek() && ["home", "history"].includes(screen)) location.reload();
  });
}
