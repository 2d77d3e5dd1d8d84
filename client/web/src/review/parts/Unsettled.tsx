/** Decisions that were not saved, and what to do about each. */
import { useEffect, useState } from "preact/hooks";
import { clashes, decide, describeDecision, dismiss, unsaved, type Decision } from "../state/decisions";
import { useListing } from "../state/listing";
import { describeReview, photos } from "../wording";
import { Photo } from "./Photo";

function Clash({ clash }: { clash: Decision }) {
  const { id } = clash.item;
  const [shown, setShown] = useState(false);
  const listing = useListing({ id: [id] });
  const gone = listing.loaded.value && !listing.items.value.length;
  useEffect(() => void (gone && dismiss(id)), [gone]);
  return (
    <section class="notice clash" role="alert">
      <button aria-label="Show this photo" aria-pressed={shown} onClick={() => setShown(!shown)}>
        <Photo id={id} shown={shown} thumbnail />
      </button>
      <div>
        <h2>Somebody reviewed this photo before you</h2>
        <p>Theirs: {describeReview(clash.item)}</p>
        <p>Yours, not saved: {describeDecision(clash)}</p>
        {clashes.value.length > 1 && <p>The same goes for {photos(clashes.value.length - 1)} more.</p>}
      </div>
      <div class="actions">
        <button class="button" onClick={() => dismiss(id)}>
          Keep theirs
        </button>
        <button class="button" onClick={() => decide([clash])}>
          Use mine
        </button>
      </div>
    </section>
  );
}

export function Unsettled() {
  const [[clash], failed] = [clashes.value, unsaved.value];
  return (
    <>
      {clash && <Clash key={clash.item.id} clash={clash} />}
      {failed.length > 0 && (
        <p class="notice" role="alert">
          Your decision on {photos(failed.length)} may not have been saved. {failed[0].reason}{" "}
          <button class="link" onClick={() => decide(failed)}>
            Try again
          </button>{" "}
          <button class="link" onClick={() => (unsaved.value = [])}>
            Discard
          </button>
        </p>
      )}
    </>
  );
}
