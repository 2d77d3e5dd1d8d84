/** Thumbnails, to decide on many photos at once. */
import { useState } from "preact/hooks";
import type { Review } from "../../api/types";
import { DecisionForm, withFindings } from "../parts/DecisionForm";
import { Flags } from "../parts/Facts";
import { Photo, useDrawn } from "../parts/Photo";
import { decide } from "../state/decisions";
import type { Listed, Listing } from "../state/listing";
import { useKeys } from "../useKeys";
import { className, describe, describeReview, photos } from "../wording";

interface Props {
  listing: Listing;
  onOpen(id: string): void;
}

/** What the reviewer leaves unset stays as each photo has it. */
function reviewFor(item: Listed, { decision, ...findings }: Review): Review {
  const chosen = Object.fromEntries(Object.entries(findings).filter(([, value]) => value));
  return decision === "approve" ? { decision, ...withFindings(item, chosen) } : { decision };
}

export function Grid({ listing, onOpen }: Props) {
  const [shown, setShown] = useState(false);
  const [ticked, setTicked] = useState<string[]>([]);
  const [isDrawn, onDrawn] = useDrawn();
  useKeys({ s: () => setShown(!shown) });

  const groups = listing.items.value.map((item) => item.photo_group);
  const items = listing.items.value.toSorted((a, b) => groups.indexOf(a.photo_group) - groups.indexOf(b.photo_group));
  const isSeen = ({ id }: Listed) => shown && isDrawn(id);
  const selected = items.filter((item) => ticked.includes(item.id) && isSeen(item));
  listing.held = ticked;
  const toggle = (id: string) =>
    setTicked(ticked.includes(id) ? ticked.filter((each) => each !== id) : [...ticked, id]);
  const onDecide = (review: Review) => {
    decide(selected.map((item) => ({ item, review: reviewFor(item, review) })));
    setTicked([]);
  };

  const count = selected.length ? ` ${photos(selected.length)}` : "";
  return (
    <section class="card review" aria-label="Photos under review">
      <div>
        <div class="actions">
          <button class="button" aria-pressed={shown} onClick={() => setShown(!shown)}>
            {shown ? "Hide" : "Show"} photos <kbd>S</kbd>
          </button>
          <button class="button" disabled={!shown} onClick={() => setTicked(items.filter(isSeen).map(({ id }) => id))}>
            Select all
          </button>
          <button class="button" disabled={!ticked.length} onClick={() => setTicked([])}>
            Select none
          </button>
        </div>
        <ul class="tiles">
          {items.map((item) => (
            <li key={item.id}>
              <label>
                <Photo id={item.id} shown={shown} thumbnail onDrawn={onDrawn} />
                <input
                  type="checkbox"
                  aria-label={`Select ${item.id}`}
                  checked={ticked.includes(item.id)}
                  disabled={!isSeen(item)}
                  onChange={() => toggle(item.id)}
                />
              </label>
              <button class="link" title="Open" onClick={() => onOpen(item.id)}>
                {item.state === "waiting" ? `Model: ${className(item.predicted)}` : describe(item.state, item)}
              </button>
              {item.newer && <span class="chip urgency watch">Meanwhile: {describeReview(item.newer)}</span>}
              <Flags item={item} />
            </li>
          ))}
        </ul>
      </div>
      <DecisionForm
        blocked={!shown ? "Show the photos before you decide." : !selected.length && "Select the photos to decide on."}
        approve={`Approve${count}`}
        reject={`Reject${count}`}
        onDecide={onDecide}
      />
    </section>
  );
}
