import { useEffect, useRef, useState } from "preact/hooks";
import { rasterOf, shrink, toJpeg } from "../../../device/canvas";
import { t } from "../../../language/translate";
import { Notice, Title } from "../../../ui/widgets";
import { frame, lastPhotoId, PhotoPicker, usePhotoUrl } from "../../parts/Photos";
import { route } from "../../routes";
import { settings } from "../../state/published";

// The box drawn over the view is this share of it; see `.viewfinder` in photo.css.
const BOX = 0.76;
const FRAME_GAP = 250;
// Long enough for the person to aim and the camera to focus.
const STEADY_FRAMES = 8;

const hint = (sight: string): string =>
  ({
    skin: t("Skin found. Hold still…"),
    blank: t("Too dim. Find more light."),
    blurred: t("Too blurred. Move back a little."),
  })[sight] ?? t("Put the bite inside the box.");

function boxed(video: HTMLVideoElement, longSide: number) {
  const side = Math.min(video.videoWidth, video.videoHeight) * BOX;
  const area = { x: (video.videoWidth - side) / 2, y: (video.videoHeight - side) / 2, width: side, height: side };
  return shrink(video, area, longSide);
}

async function look(video: HTMLVideoElement): Promise<string> {
  const { gateThumbnail, passesGate } = await import("../../../device/screening");
  const { findFlaw } = await import("../../../device/quality");
  const known = settings.value!;
  const thumbnail = gateThumbnail(rasterOf(boxed(video, 256)), known);
  return findFlaw(thumbnail, known.quality) ?? ((await passesGate(thumbnail, known)) ? "skin" : "not_skin");
}

export function Camera({ caseId }: { caseId?: string }) {
  const video = useRef<HTMLVideoElement>(null);
  const [sight, setSight] = useState("");
  const [failed, setFailed] = useState(false);
  const guideUrl = usePhotoUrl(lastPhotoId(caseId));

  const capture = async () => {
    const here = route.value;
    const photo = video.current?.videoWidth && (await toJpeg(boxed(video.current, 2048)));
    if (photo && route.value === here) frame(photo, caseId, { replace: true });
  };

  useEffect(() => {
    let open = true;
    const view = video.current!;
    const watch = async (stream: MediaStream) => {
      view.srcObject = stream;
      await view.play();
      for (let steady = 0; open;) {
        const seen = await look(view).catch(() => undefined);
        if (!seen) return;
        setSight(seen);
        steady = seen === "skin" ? steady + 1 : 0;
        // Only the person can tell when a follow-up is lined up.
        if (steady >= STEADY_FRAMES && !caseId && open) return capture();
        await new Promise((resolve) => setTimeout(resolve, FRAME_GAP));
      }
    };
    const wish = { video: { facingMode: "environment", width: { ideal: 1920 } } };
    const opening = (async () => navigator.mediaDevices.getUserMedia(wish))();
    opening.then(watch).catch(() => setFailed(true));
    return () => {
      open = false;
      opening.then((stream) => stream.getTracks().forEach((track) => track.stop())).catch(() => undefined);
    };
  }, []);

  return (
    <div class="framing">
      <div class="words">
        <Title>{t("Live camera")}</Title>
        <Notice>{failed && t("The camera is not available. Allow it, or choose a photo.")}</Notice>
      </div>
      <div class={sight === "skin" ? "viewfinder steady" : "viewfinder"} hidden={failed}>
        <video ref={video} muted playsInline aria-label={t("Camera view")} />
        {guideUrl && <img src={guideUrl} alt="" />}
        <p role="status">{guideUrl && sight === "skin" ? t("Line it up with the faint last photo.") : hint(sight)}</p>
      </div>
      <div class="controls actions">
        <PhotoPicker caseId={caseId} replace>
          {t("Choose a photo")}
        </PhotoPicker>
        <button class="button primary whole" disabled={failed} onClick={capture}>
          {t("Take it now")}
        </button>
      </div>
    </div>
  );
}
