import { useEffect, useState } from "preact/hooks";
import { api, body } from "../api/client";
import { className } from "./names";
import type { Submission, SubmissionPage } from "../api/types";
import { Title } from "../ui/widgets";
import { dateAndTime } from "./dates";
import { Review } from "./Review";
import type { Session } from "./session";
import { useKeys } from "./useKeys";

export function Queue({ session }: { session: Session }) {
  const { token, settings, fail } = session;
  const [state, setState] = useState<Submission["state"]>("waiting");
  const [page, setPage] = useState<SubmissionPage>();
  const [position, setPosition] = useState(0);
  const [done, setDone] = useState("");
  const items = page?.items ?? [];
  const index = Math.min(position, items.length - 1);

  // A page at a time, ahead of the reviewer.
  const wanted = !page ? "0" : index >= items.length - 5 && page.next_cursor;
  useEffect(() => {
    if (!wanted) return;
    let current = true;
    body(api({ token }).GET("/v1/admin/submissions", { params: { query: { state, cursor: wanted } } })).then((next) => {
      if (current) setPage((shown) => ({ ...next, items: [...(shown?.items ?? []), ...next.items] }));
    }, fail);
    return () => void (current = false);
  }, [state, wanted]);

  const move = (step: number) => () => setPosition(Math.max(0, Math.min(items.length - 1, index + step)));
  useKeys({ j: move(1), k: move(-1) });

  const reviewed = (result: Submission) => {
    setDone(result.label ? `Approved as: ${className(settings, result.label)}.` : "Rejected.");
    const update = (item: Submission) => (item.id !== result.id ? [item] : result.state === state ? [result] : []);
    setPage((shown) => shown && { ...shown, items: shown.items.flatMap(update) });
  };

  return (
    <>
      <div class="heading">
        <Title>Queue</Title>
        <span class="small" role="status">
          {done}
        </span>
        <select
          aria-label="Show"
          value={state}
          onChange={(event) => (
            setState(event.currentTarget.value as typeof state),
            setPage(undefined),
            setPosition(0)
          )}
        >
          <option value="waiting">Waiting</option>
          <option value="approved">Approved</option>
          <option value="rejected">Rejected</option>
        </select>
      </div>
      {page && !items.length && <p class="card">No photos are {state}.</p>}
      {items.length > 0 && (
        <div class="queue">
          <Review key={items[index].id} session={session} item={items[index]} onReviewed={reviewed} />
          <ol class="card">
            {items.map((item, row) => (
              <li key={item.id}>
                <button aria-current={row === index} onClick={() => setPosition(row)}>
                  {dateAndTime(item.created_at)}
                  <span class="small">
                    {item.label ? className(settings, item.label) : "No label"}
                    {item.repeat && " · repeat"}
                  </span>
                </button>
              </li>
            ))}
          </ol>
        </div>
      )}
    </>
  );
}
