import { effect } from "@preact/signals";
import { render } from "preact";
import { switchLanguage } from "../language/translate";
import { App } from "./App";
import { settleDonations } from "./donations/settle";
import { route } from "./routes";
import { loadLaterScreens } from "./screens/loadLater";
import { dropDraft } from "./state/photos";
import { language } from "./state/preferences";
import { refreshRules, refreshSettings, rulesFailed, settings } from "./state/published";
import { adoptReleasedHistory } from "./state/released";
import { keepAppCurrent } from "./updates";

const ignore = () => undefined;

/** Loads what a photo needs before there is one, which also leaves it saved for use offline. */
async function prepareForPhotos(): Promise<void> {
  const fresh = await refreshSettings().catch(() => settings.value);
  const [{ prepare }] = await Promise.all([
    import("../device/models"),
    import("./photo/examine"),
    import("./photo/cropper"),
  ]);
  if (fresh) await prepare(fresh);
}

function catchUp(): void {
  void loadLaterScreens();
  prepareForPhotos().catch(ignore);
  void settleDonations();
}

function onReturn(): void {
  if (document.hidden) return;
  if (rulesFailed.value) void refreshRules();
  catchUp();
}

function show(): void {
  document.getElementById("until-loaded")?.remove();
  render(<App />, document.getElementById("app")!);
}

effect(() => {
  void refreshRules();
  switchLanguage(language.value).catch(ignore).then(show);
});
keepAppCurrent();
// A file that was chosen and never framed may hold a location.
if (route.value[0] !== "frame") dropDraft();
catchUp();
adoptReleasedHistory().catch(ignore);
addEventListener("online", onReturn);
document.addEventListener("visibilitychange", onReturn);
