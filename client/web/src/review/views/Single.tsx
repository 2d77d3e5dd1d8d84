/** One photo at a time, with its repeats beside it. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Review } from "../../api/types";
import { Notice } from "../../ui/widgets";
import { DecisionForm } from "../parts/DecisionForm";
import { Facts, Flags } from "../parts/Facts";
import { Photo, useDrawn } from "../parts/Photo";
import { news } from "../session";
import { decide } from "../state/decisions";
import { useListing, type Listed, type Listing } from "../state/listing";
import { fetchAhead } from "../state/photos";
import { useKeys } from "../useKeys";
import { describeReview, photos } from "../wording";

export function Single({ listing, turnPage }: { listing: Listing; turnPage(step: number): void }) {
  const items = listing.items.value;
  const place = useRef(0);
  // By id, so that nothing else that comes or goes changes the photo. When it goes itself, the next takes its place.
  const found = items.findIndex(({ id }) => id === listing.opened.value);
  const index = (place.current = found < 0 ? Math.min(place.current, items.length - 1) : found);
  const [item, next] = items.slice(index);
  useLayoutEffect(() => {
    listing.held = [item.id];
    listing.opened.value = item.id;
  });
  useEffect(() => next && fetchAhead(next.id), [next?.id]);

  const move = (step: number) => () => {
    news.value = "";
    if (items[index + step]) listing.opened.value = items[index + step].id;
    else turnPage(step);
  };
  useKeys({ j: move(1), k: move(-1) });
  return (
    <>
      <Group key={item.id} item={item} />
      <p class="steps small">
        <button class="link" onClick={move(-1)}>
          Previous <kbd>K</kbd>
        </button>
        {index + 1} of {items.length}
        {listing.nextCursor.value && "+"}
        <button class="link" onClick={move(1)}>
          Next <kbd>J</kbd>
        </button>
      </p>
    </>
  );
}

function Group({ item }: { item: Listed }) {
  const [shown, setShown] = useState(false);
  const [ticks, setTicks] = useState<Record<string, boolean>>({});
  const [isDrawn, onDrawn] = useDrawn();
  useKeys({ s: () => setShown(!shown) });

  const group = useListing(item.repeat ? { photo_group: item.photo_group } : undefined);
  const copies = group.items.value.filter(({ id }) => id !== item.id);
  group.held = copies.map(({ id }) => id);
  // Another's review is replaced unasked only to settle a conflict.
  const isTicked = (copy: Listed) =>
    ticks[copy.id] ?? (copy.state === "waiting" || (copy.state === "approved" && item.conflict));
  const together = [item, ...copies.filter((copy) => isTicked(copy) && isDrawn(copy.id))];
  const onDecide = (review: Review) =>
    decide((review.decision === "approve" ? together : [item]).map((each) => ({ item: each, review })));

  const approve = item.state === "approved" ? "Relabel" : "Approve";
  return (
    <section class="card review" aria-label="Photo under review">
      <div>
        <div class={copies.length ? "copies" : "alone"}>
          <figure>
            <button onClick={() => setShown(!shown)} aria-pressed={shown}>
              <Photo id={item.id} shown={shown} onDrawn={onDrawn} />
              <span class="pill">
                {shown ? "Hide" : "Show"} <kbd>S</kbd>
              </span>
            </button>
            {copies.length > 0 && <figcaption class="small">This photo. {describeReview(item)}</figcaption>}
          </figure>
          {copies.map((copy) => (
            <figure key={copy.id}>
              <Photo id={copy.id} shown={shown} onDrawn={onDrawn} />
              <figcaption class="small">
                {describeReview(copy.newer ?? copy)}
                <label class="tick">
                  <input
                    type="checkbox"
                    checked={isTicked(copy)}
                    onChange={() => setTicks({ ...ticks, [copy.id]: !isTicked(copy) })}
                  />
                  Approve this copy alike
                </label>
              </figcaption>
            </figure>
          ))}
        </div>
        {item.conflict && (
          <p class="notice">These copies have different reviews. None of them is exported until they agree.</p>
        )}
        <Notice>{item.newer && `Meanwhile, somebody reviewed this photo. ${describeReview(item.newer)}`}</Notice>
        <Flags item={item} />
        <Facts item={item} />
      </div>
      <DecisionForm
        initial={item}
        blocked={!isDrawn(item.id) ? "The photo has not loaded yet." : !shown && "Show the photo before you decide."}
        approve={together.length > 1 ? `${approve} ${photos(together.length)}` : approve}
        reject={copies.length ? "Reject this photo" : "Reject"}
        onDecide={onDecide}
      />
    </section>
  );
}
