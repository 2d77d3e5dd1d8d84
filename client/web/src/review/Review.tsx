import { useEffect, useState } from "preact/hooks";
import { api, body } from "../api/client";
import { className } from "./names";
import type { Review as Decision, Submission } from "../api/types";
import { useObjectUrl } from "../ui/widgets";
import { dateAndTime } from "./dates";
import type { Session } from "./session";
import { useKeys } from "./useKeys";

const LABEL_KEYS = [..."1234567890"];
const HOW_KNOWN = { saw_it: "saw it bite", clinician: "told by a clinician", guess: "a guess" };

interface Props {
  session: Session;
  item: Submission;
  onReviewed(result: Submission): void;
}

export function Review({ session: { token, settings, fail }, item, onReviewed }: Props) {
  const [photo, setPhoto] = useState<Blob>();
  const [shown, setShown] = useState(false);
  // Never the model's guess: a prediction must not become a label by itself.
  const [label, setLabel] = useState(item.label);
  const url = useObjectUrl(photo);
  const params = { path: { id: item.id } };
  useEffect(() => {
    body(api({ token }).GET("/v1/admin/submissions/{id}/photo", { params, parseAs: "blob" })).then(setPhoto, fail);
  }, []);

  const decide = (decision: Decision) =>
    body(api({ token }).PUT("/v1/admin/submissions/{id}/review", { params, body: decision })).then(onReviewed, fail);
  const approve = () => label && decide({ decision: "approve", label });
  const reject = () => decide({ decision: "reject" });
  const labels = settings.classes.map(({ id }, index) => ({ id, key: LABEL_KEYS[index] }));
  labels.push({ id: "not_skin", key: "n" });
  const choosers = Object.fromEntries(labels.map(({ id, key }) => [key, () => setLabel(id)]));
  useKeys({ ...choosers, s: () => setShown(!shown), a: approve, r: reject });

  const suggestion = item.suggested_label && className(settings, item.suggested_label);
  return (
    <section class="card review" aria-label="Photo under review">
      <button class={shown ? "photo" : "photo veiled"} onClick={() => setShown(!shown)} aria-pressed={shown}>
        {url && <img src={url} alt="Donated photo" />}
        <span>
          {shown ? "Hide" : "Show"} <kbd>S</kbd>
        </span>
      </button>
      <div>
        {item.repeat && <span class="chip urgency watch">Repeat of another photo</span>}
        {!item.consented && <span class="chip">Kept by policy, not donated</span>}
        <dl>
          <dt>Donor</dt>
          <dd>
            {suggestion || "No suggestion"}
            {item.how_known && ` (${HOW_KNOWN[item.how_known]})`}
          </dd>
          <dt>Model</dt>
          <dd>
            {className(settings, item.predicted)} ({item.status.replace("_", " ")})
          </dd>
          <dt>Region</dt>
          <dd>{item.region ?? "Unknown"}</dd>
          {item.reviewed_at && (
            <>
              <dt>Reviewed</dt>
              <dd>
                {item.reviewer}, {dateAndTime(item.reviewed_at)}
              </dd>
            </>
          )}
        </dl>
        <fieldset>
          <legend>Label</legend>
          {labels.map(({ id, key }) => (
            <label key={id} class="tick">
              <input type="radio" name="label" checked={label === id} onChange={() => setLabel(id)} />
              <span>{id === "not_skin" ? "Not skin" : className(settings, id)}</span>
              {key && <kbd>{key.toUpperCase()}</kbd>}
            </label>
          ))}
        </fieldset>
        <div class="actions">
          <button class="button" onClick={reject}>
            Reject <kbd>R</kbd>
          </button>
          <button class="button primary" disabled={!label} onClick={approve}>
            {item.label ? "Relabel" : "Approve"} <kbd>A</kbd>
          </button>
        </div>
        <p class="small">
          Next <kbd>J</kbd> Previous <kbd>K</kbd>
        </p>
      </div>
    </section>
  );
}
