import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { dateAndTime, t } from "../../language/translate";
import { useObjectUrl } from "../../ui/widgets";
import { go, link } from "../routes";
import type { Check } from "../state/case";
import { findCase, photoIds } from "../state/cases";
import { loadPhoto, saveDraft } from "../state/photos";
import { randomHex } from "../state/storage";

export function usePhotoUrl(id?: string): string | undefined {
  const [loaded, setLoaded] = useState<{ id: string; photo?: Blob }>();
  useEffect(() => void (id && loadPhoto(id).then((photo) => setLoaded({ id, photo }))), [id]);
  return useObjectUrl(loaded?.id === id ? loaded?.photo : undefined);
}

/** The last photo of a case, to frame the next one by. */
export function lastPhotoId(caseId?: string): string | undefined {
  const saved = caseId ? findCase(caseId) : undefined;
  const usable = saved?.checks.filter(({ photo }) => !photo?.outcome?.refusal);
  return saved && photoIds({ ...saved, checks: usable! }).at(-1);
}

/** It has its size before the photo loads, so the page does not move. */
export function Picture({ check, children }: { check: Check; children?: ComponentChildren }) {
  const url = usePhotoUrl(check.photo?.id);
  return (
    <span class="picture">
      {url && <img src={url} alt={t("Photo of {date}", { date: dateAndTime(check.time) })} />}
      {children}
    </span>
  );
}

export function DatedPictures({ checks }: { checks: Check[] }) {
  return (
    <div class="dated">
      {checks.map((check) => (
        <figure key={check.time}>
          <Picture check={check} />
          <figcaption class="small">{dateAndTime(check.time)}</figcaption>
        </figure>
      ))}
    </div>
  );
}

export function frame(file: Blob, caseId?: string, options?: { replace: boolean }): void {
  const id = randomHex(4);
  saveDraft(id, file);
  go(link("frame", id, caseId), options);
}

interface PickerProps {
  children: ComponentChildren;
  caseId?: string;
  class?: string;
  camera?: boolean;
  replace?: boolean;
}

export function PhotoPicker({ children, caseId, class: extra = "", camera, replace = false }: PickerProps) {
  const pick = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    if (input.files?.[0]) frame(input.files[0], caseId, { replace });
    input.value = "";
  };
  return (
    <label class={`button ${extra}`}>
      {children}
      <input
        class="unseen"
        type="file"
        accept={camera ? "image/*" : "image/*,.heic,.heif"}
        capture={camera ? "environment" : undefined}
        onChange={pick}
      />
    </label>
  );
}

export function PhotoButtons({ caseId, children }: { caseId?: string; children: ComponentChildren }) {
  return (
    <div class="actions">
      <PhotoPicker caseId={caseId} class="primary whole" camera>
        {children}
      </PhotoPicker>
      <PhotoPicker caseId={caseId}>{t("Choose a photo")}</PhotoPicker>
      {navigator.mediaDevices && (
        <a class="button" href={link("camera", caseId)}>
          {t("Live camera")}
        </a>
      )}
    </div>
  );
}
