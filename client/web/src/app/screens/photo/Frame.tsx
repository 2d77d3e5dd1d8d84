import { useEffect, useRef, useState } from "preact/hooks";
import { shrink, toJpeg } from "../../../device/canvas";
import { t } from "../../../language/translate";
import { Notice, Title, useObjectUrl } from "../../../ui/widgets";
import { moveOn } from "../../flow";
import { lastPhotoId, PhotoPicker, usePhotoUrl } from "../../parts/Photos";
import type { Framing } from "../../photo/cropper";
import { openPhoto, Unopened, type WhyUnopened } from "../../photo/open";
import { checkLink, go, route } from "../../routes";
import { startCheck } from "../../state/cases";
import { dropDraft, loadDraft, savePhoto } from "../../state/photos";
import { country } from "../../state/preferences";
import { refreshSettings } from "../../state/published";
import { randomHex } from "../../state/storage";
import { keepingPolicy, keepsEveryPhoto } from "../../wording";

// Enough to compare days later, to print and to donate.
const SAVED_SIDE = 1024;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [16, 0],
  ArrowRight: [-16, 0],
  ArrowUp: [0, 16],
  ArrowDown: [0, -16],
};

const explain = (why: WhyUnopened | "gone"): string =>
  ({
    not_a_photo: t("This file is not a photo that the app can open. Use a JPEG, PNG, WebP or HEIC photo."),
    damaged: t("This photo is damaged or cut short. Take it again."),
    too_large: t("This photo is too large to open here. Take it at a lower resolution."),
    hdr: t("This HDR photo cannot be opened here. Take it again with HDR off."),
    no_decoder: t("The app could not load what it needs to open this photo. Check your connection."),
    gone: t("This photo is no longer here. Choose it again."),
  })[why];

export function Frame({ draftId, caseId }: { draftId: string; caseId?: string }) {
  const image = useRef<HTMLImageElement>(null);
  const [picture, setPicture] = useState<Blob>();
  const [loaded, setLoaded] = useState(false);
  const [framing, setFraming] = useState<Framing>();
  const [problem, setProblem] = useState<WhyUnopened | "gone">();
  const [busy, setBusy] = useState(false);
  const url = useObjectUrl(picture);
  const guideUrl = usePhotoUrl(lastPhotoId(caseId));
  const toldKept = keepsEveryPhoto();

  useEffect(() => {
    // So that what this screen says about keeping photos is what the server does now.
    refreshSettings().catch(() => undefined);
    loadDraft(draftId)
      .then(async (file) => (file ? setPicture(await openPhoto(file)) : setProblem("gone")))
      .catch((error) => setProblem(error instanceof Unopened ? error.why : "damaged"));
  }, []);
  useEffect(() => {
    if (!loaded) return;
    const starting = import("../../photo/cropper").then(({ startFraming }) => startFraming(image.current!));
    starting.then(setFraming, () => setProblem("no_decoder"));
    return () =>
      void starting.then(
        (started) => started.stop(),
        () => undefined,
      );
  }, [loaded]);

  const submit = async () => {
    setBusy(true);
    const [here, photo] = [route.value, { id: randomHex(8), toldKept }];
    await savePhoto(photo.id, await toJpeg(shrink(image.current!, framing!.area(), SAVED_SIDE)));
    const id = startCheck(caseId, photo);
    if (route.value !== here) return;
    dropDraft();
    go(checkLink(id, country() === undefined ? "country" : "seen"), { replace: true });
  };
  const nudge = (event: KeyboardEvent) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    framing?.move(...ARROWS[event.key]);
  };

  if (problem) {
    return (
      <>
        <Title>{t("Try another photo")}</Title>
        <Notice>
          {explain(problem)} {t("Nothing was sent.")}
        </Notice>
        <div class="actions">
          <PhotoPicker caseId={caseId} class="primary whole" replace>
            {t("Another photo")}
          </PhotoPicker>
          <button class="button" onClick={() => moveOn(startCheck(caseId))}>
            {t("Go on without the photo")}
          </button>
        </div>
      </>
    );
  }
  return (
    <div class="framing">
      <div class="words">
        <Title>{t("Frame the bite")}</Title>
        <p class="small">
          {lastPhotoId(caseId) ? t("Line it up with the faint last photo.") : t("Keep some skin around it.")}{" "}
          {t("Only the framed part is sent.")}
        </p>
      </div>
      <div
        class={guideUrl ? "stage guided" : "stage"}
        style={{ "--guide": guideUrl && `url("${guideUrl}")` }}
        tabIndex={0}
        role="group"
        aria-label={t("Your photo. Drag it, or use the arrow keys.")}
        onKeyDown={nudge}
      >
        <div>
          {url && (
            <img ref={image} src={url} alt="" onLoad={() => setLoaded(true)} onError={() => setProblem("damaged")} />
          )}
        </div>
        {!framing && <p role="status">{t("Opening the photo…")}</p>}
      </div>
      <div class="controls">
        <div class="zoom">
          <PhotoPicker caseId={caseId} replace>
            {t("Another photo")}
          </PhotoPicker>
          <button class="button" aria-label={t("Zoom out")} disabled={!framing} onClick={() => framing!.zoom(-0.25)}>
            −
          </button>
          <button class="button" aria-label={t("Zoom in")} disabled={!framing} onClick={() => framing!.zoom(0.25)}>
            +
          </button>
        </div>
        <p class={toldKept ? "notice" : "small"}>{keepingPolicy()}</p>
        <button
          class="button primary wide"
          disabled={!framing || busy}
          onClick={() => submit().catch(() => setProblem("damaged"))}
        >
          {toldKept ? t("Check this photo, and let the server keep it") : t("Check this photo")}
        </button>
      </div>
    </div>
  );
}
