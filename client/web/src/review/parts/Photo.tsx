import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { useObjectUrl } from "../../ui/widgets";
import { fetchPhoto } from "../state/photos";

interface Props {
  id: string;
  shown: boolean;
  thumbnail?: boolean;
  onDrawn?(id: string, drawn: boolean): void;
}

const RETRY_MILLISECONDS = 5000;

/** Blurred until it is shown. Give it the photo's id as its key. */
export function Photo({ id, shown, thumbnail = false, onDrawn }: Props) {
  const [photo, setPhoto] = useState<Blob>();
  const [failures, setFailures] = useState(0);
  const url = useObjectUrl(photo);
  useEffect(() => {
    const load = () => fetchPhoto(id, thumbnail).then(setPhoto, () => setFailures(failures + 1));
    if (!failures) return void load();
    const timer = setTimeout(load, RETRY_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [failures]);
  useLayoutEffect(() => () => onDrawn?.(id, false), []);
  return (
    <span class={shown ? "photo" : "photo veiled"}>
      {url ? (
        <img src={url} alt="Donated photo" onLoad={() => onDrawn?.(id, true)} />
      ) : (
        <span>{failures ? "Not loaded. Trying again…" : "Loading…"}</span>
      )}
    </span>
  );
}

/** Which photos have been drawn. Only they can be decided on. */
export function useDrawn(): [(id: string) => boolean, Props["onDrawn"]] {
  const [ids, setIds] = useState<string[]>([]);
  return [
    (id) => ids.includes(id),
    (id, drawn) => setIds((earlier) => (drawn ? [...earlier, id] : earlier.filter((other) => other !== id))),
  ];
}
