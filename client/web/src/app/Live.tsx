import { useEffect, useRef, useState } from "preact/hooks";
import type { Settings } from "../api/types";
import { rasterOf, shrink, toJpeg } from "../device/canvas";
import { screen } from "../device/screening";
import { Notice, Title } from "../ui/widgets";

// The box drawn over the view is this share of it; see `.viewfinder` in app.css.
const BOX = 0.76;
const FRAME_GAP = 250;
// Long enough for the person to aim and the camera to focus.
const STEADY_FRAMES = 8;
const HINTS: Record<string, string> = {
  blank: "Too dim. Find more light.",
  blurred: "Too blurred. Move back a little.",
};

function boxed(video: HTMLVideoElement, longSide: number) {
  const side = Math.min(video.videoWidth, video.videoHeight) * BOX;
  const area = { x: (video.videoWidth - side) / 2, y: (video.videoHeight - side) / 2, width: side, height: side };
  return shrink(video, area, longSide);
}

export function Live({ settings, onPhoto }: { settings: Settings; onPhoto(photo: Blob): void }) {
  const video = useRef<HTMLVideoElement>(null);
  const [hint, setHint] = useState("Starting the camera…");
  const [steady, setSteady] = useState(false);
  const [problem, setProblem] = useState("");
  const capture = async () => video.current?.videoWidth && onPhoto(await toJpeg(boxed(video.current, 2048)));

  useEffect(() => {
    let open = true;
    const view = video.current!;
    const opening = navigator.mediaDevices.getUserMedia({
      video: { facingMode: "environment", width: { ideal: 1920 } },
    });
    const watch = async (stream: MediaStream) => {
      view.srcObject = stream;
      await view.play();
      setHint("Put the bite inside the box.");
      for (let passed = 0; open;) {
        const refusal = await screen(rasterOf(boxed(view, 256)), settings, false).catch(() => "no gate");
        if (refusal === "no gate") return setHint("Put the bite inside the box, then take the photo.");
        passed = refusal ? 0 : passed + 1;
        setSteady(!refusal);
        setHint(
          refusal ? (HINTS[refusal] ?? "No skin seen yet. Put the bite inside the box.") : "Skin found. Hold still…",
        );
        if (passed >= STEADY_FRAMES) return open && capture();
        await new Promise((resolve) => setTimeout(resolve, FRAME_GAP));
      }
    };
    opening
      .then(watch)
      .catch(() => setProblem("The camera is not available. Allow it, or go back and choose a photo."));
    return () => {
      open = false;
      opening.then((stream) => stream.getTracks().forEach((track) => track.stop())).catch(() => undefined);
    };
  }, []);

  return (
    <section>
      <Title>Live camera</Title>
      <Notice>{problem}</Notice>
      <div class={steady ? "viewfinder steady" : "viewfinder"} hidden={!!problem}>
        <video ref={video} muted playsInline aria-label="Camera view" />
        <p role="status">{hint}</p>
      </div>
      <div class="actions">
        <a class="button" href="#">
          Back
        </a>
        <button class="button primary" disabled={!!problem} onClick={capture}>
          Take it now
        </button>
      </div>
    </section>
  );
}
