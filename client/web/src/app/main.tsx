import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Settings } from "../api/types";
import { prepare } from "../device/models";
import { Crop } from "./Crop";
import { History } from "./History";
import { Home } from "./Home";
import { Live } from "./Live";
import { Result } from "./Result";
import { loadSettings, randomId, type Check } from "./saved";

/** The screen is in the address, so that the phone's back button works. */
function useScreen(): string {
  const [screen, setScreen] = useState(location.hash.slice(1));
  useEffect(() => addEventListener("hashchange", () => setScreen(location.hash.slice(1))), []);
  return screen;
}

function App() {
  const screen = useScreen();
  const [settings, setSettings] = useState<Settings | null>();
  const [photo, setPhoto] = useState<Blob>();
  const [check, setCheck] = useState<Check>();

  const start = async () => {
    const loaded = await loadSettings();
    setSettings(loaded ?? null);
    if (!loaded) return;
    // The runtime first: the service worker then finds it in the browser's cache, and does not fetch it twice.
    await prepare(loaded).catch(() => undefined);
    await navigator.serviceWorker?.register("/sw.js").catch(() => undefined);
  };
  useEffect(() => void start(), []);

  const crop = (picked: Blob) => {
    setPhoto(picked);
    if (screen === "live") location.replace("#crop");
    else location.hash = "crop";
  };
  const show = (shown: Check) => {
    setCheck(shown);
    location.hash = "result";
  };

  if (screen === "history") return <History onOpen={show} />;
  if (settings && screen === "live") return <Live settings={settings} onPhoto={crop} />;
  if (settings && screen === "crop" && photo) return <Crop settings={settings} photo={photo} onChecked={show} />;
  if (settings && screen === "result" && check) return <Result key={check.id} settings={settings} first={check} />;
  const askOnly = () => show({ id: randomId(), time: Date.now(), answers: {} });
  return <Home settings={settings} onPhoto={crop} onAskOnly={askOnly} onRetry={start} />;
}

render(<App />, document.getElementById("app")!);
