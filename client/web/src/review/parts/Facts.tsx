import type { Submission } from "../../api/types";
import { className, dateAndTime, describeReview, patternName, percent } from "../wording";

const HOW_KNOWN = { saw_it: "saw it bite", clinician: "told by a clinician", guess: "a guess" };

export function Flags({ item }: { item: Submission }) {
  return (
    <span>
      {item.conflict && <span class="chip urgency emergency">Conflict</span>}
      {item.repeat && <span class="chip urgency watch">Repeat</span>}
      {item.disputed && <span class="chip">Donor disagrees</span>}
      {!item.consented && <span class="chip urgency doctor_today">Kept without consent</span>}
    </span>
  );
}

export function Facts({ item }: { item: Submission }) {
  const sure = (share?: number | null) => (share == null ? "" : ` (${percent(share)})`);
  const facts = {
    Donor:
      (item.suggested_label ? className(item.suggested_label) : "No suggestion") +
      (item.how_known ? ` (${HOW_KNOWN[item.how_known]})` : ""),
    Model:
      className(item.predicted) +
      sure(item.confidence) +
      (item.predicted_pattern ? ` · ${patternName(item.predicted_pattern)}${sure(item.pattern_confidence)}` : ""),
    Review: describeReview(item),
    Received: dateAndTime(item.created_at) + (item.region ? `, from ${item.region}` : ""),
    Id: item.id,
  };
  return (
    <dl>
      {Object.entries(facts).map(([name, fact]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{fact}</dd>
        </div>
      ))}
    </dl>
  );
}
