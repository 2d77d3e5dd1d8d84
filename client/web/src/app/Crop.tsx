import Cropper from "cropperjs";
import "cropperjs/dist/cropper.css";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Settings } from "../api/types";
import { Notice, Title, useObjectUrl } from "../ui/widgets";
import { Donate } from "./Donate";
import { describeFailure, examine, PhotoRefused, type Gift } from "./examine";
import type { Check } from "./saved";

interface Props {
  settings: Settings;
  photo: Blob;
  onChecked(check: Check): void;
}

export function Crop({ settings, photo, onChecked }: Props) {
  const url = useObjectUrl(photo);
  const image = useRef<HTMLImageElement>(null);
  const [cropper, setCropper] = useState<Cropper>();
  const [unopenable, setUnopenable] = useState(false);
  const [gift, setGift] = useState<Gift>();
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  useEffect(() => () => void cropper?.destroy(), [cropper]);

  const startCropping = () => {
    const made: Cropper = new Cropper(image.current!, {
      viewMode: 2,
      autoCropArea: 1,
      dragMode: "move",
      background: false,
      guides: false,
      checkOrientation: false,
      toggleDragModeOnDblclick: false,
      ready: () => setCropper(made),
    });
  };

  const submit = async (skipGate: boolean) => {
    setBusy(true);
    setFailure(undefined);
    try {
      const source = cropper ? { image: image.current!, area: cropper.getData(true) } : photo;
      onChecked(await examine({ source, gift, skipGate }, settings));
    } catch (error) {
      setFailure(error);
      setBusy(false);
    }
  };

  return (
    <section>
      <Title>{unopenable ? "Send the whole file?" : "Frame the bite"}</Title>
      {unopenable ? (
        <p class="card">
          This browser cannot open the file, which is usual for HEIC photos. The server can, but the whole file has to
          be sent, uncropped and with any location saved in it. The server reads only the picture.
        </p>
      ) : (
        <>
          <div class="stage">
            <div class="frame">
              {url && (
                <img
                  ref={image}
                  src={url}
                  alt="Your photo"
                  onLoad={startCropping}
                  onError={() => setUnopenable(true)}
                />
              )}
            </div>
          </div>
          <div class="zoom">
            <span class="small">Keep some skin around it. Only the framed part is sent.</span>
            <button class="button" aria-label="Zoom out" onClick={() => cropper?.zoom(-0.25)}>
              −
            </button>
            <button class="button" aria-label="Zoom in" onClick={() => cropper?.zoom(0.25)}>
              +
            </button>
          </div>
        </>
      )}
      <Donate settings={settings} gift={gift} onChange={setGift} />
      {failure !== undefined && (
        <Notice>
          {describeFailure(failure)}{" "}
          {failure instanceof PhotoRefused && failure.canInsist && (
            <button class="link" onClick={() => submit(true)}>
              It is skin: check it anyway
            </button>
          )}
        </Notice>
      )}
      <div class="actions">
        <a class="button" href="#">
          Another photo
        </a>
        <button class="button primary" disabled={busy || !(cropper || unopenable)} onClick={() => submit(false)}>
          {busy ? "Checking…" : unopenable ? "Send the file" : "Check this photo"}
        </button>
      </div>
    </section>
  );
}
