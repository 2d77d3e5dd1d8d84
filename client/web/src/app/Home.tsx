import type { Settings } from "../api/types";
import { Notice, Title } from "../ui/widgets";

interface Props {
  /** Undefined while loading, null if there are none to be had. */
  settings?: Settings | null;
  onPhoto(photo: Blob): void;
  onAskOnly(): void;
  onRetry(): void;
}

export function Home({ settings, onPhoto, onAskOnly, onRetry }: Props) {
  const pick = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    if (input.files?.[0]) onPhoto(input.files[0]);
    input.value = "";
  };
  return (
    <section class="home">
      <Title>What bit me?</Title>
      <p class="lead">Photograph the mark, close up and in good light. See what it may be, and what to do next.</p>
      {settings === null && (
        <Notice>
          The server cannot be reached.{" "}
          <button class="link" onClick={onRetry}>
            Try again
          </button>
        </Notice>
      )}
      <div class="actions">
        <label class="button primary whole">
          Take a photo
          <input
            class="unseen"
            type="file"
            accept="image/*"
            capture="environment"
            disabled={!settings}
            onChange={pick}
          />
        </label>
        <label class="button">
          Choose a photo
          <input class="unseen" type="file" accept="image/*,.heic,.heif" disabled={!settings} onChange={pick} />
        </label>
        {navigator.mediaDevices && (
          <a class="button" href="#live">
            Live camera
          </a>
        )}
      </div>
      <p class="small">
        Not a diagnosis, and often unsure.{" "}
        {settings?.upload.keep === "all"
          ? "This server keeps every photo sent to it."
          : "The server keeps a photo only if you donate it."}{" "}
        <button class="link" disabled={!settings} onClick={onAskOnly}>
          Get advice without a photo
        </button>
      </p>
    </section>
  );
}
