import { useEffect, useId, useState } from "preact/hooks";
import { Notice, Title } from "../../ui/widgets";
import { Unsettled } from "../parts/Unsettled";
import { clearMessages, news, progress, settings } from "../session";
import { canUndo, saving, undo } from "../state/decisions";
import { useListing, type Filter } from "../state/listing";
import { useKeys } from "../useKeys";
import { Grid } from "./Grid";
import { Single } from "./Single";

const LISTS = {
  waiting: { name: "Waiting", filter: { state: "waiting" }, empty: "No photos are waiting." },
  approved: { name: "Approved", filter: { state: "approved" }, empty: "No photos are approved." },
  rejected: { name: "Rejected", filter: { state: "rejected" }, empty: "No photos are rejected." },
  conflicts: { name: "Conflicts", filter: { state: "approved", conflict: true }, empty: "No reviews conflict." },
} satisfies Record<string, { name: string; filter: Filter; empty: string }>;
const ORDERS = { oldest: "Oldest first", newest: "Newest first", least_sure: "Disputed and least sure first" };
const PROGRESS_MILLISECONDS = 8000;

const START = {
  list: "waiting" as keyof typeof LISTS,
  order: "oldest" as keyof typeof ORDERS,
  predicted: "",
  id: "",
  /** One for each page after the first. */
  cursors: [] as string[],
};

function Menu(props: { name: string; value: string; options: string[][]; choose(value: never): void }) {
  const id = useId();
  return (
    <div>
      <label for={id}>{props.name}</label>
      <select id={id} value={props.value} onChange={(event) => props.choose(event.currentTarget.value as never)}>
        {props.options.map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
}

export function Queue() {
  const [wanted, setWanted] = useState(START);
  const [asGrid, setAsGrid] = useState(false);
  const { list, order, predicted, id, cursors } = wanted;
  const filter: Filter = id
    ? { id: [id] }
    : { ...LISTS[list].filter, order, predicted: predicted || undefined, cursor: cursors.at(-1) };
  const listing = useListing(filter);
  const nextCursor = listing.nextCursor.value;

  const change = (changed: Partial<typeof START>) => {
    clearMessages();
    setWanted({ ...wanted, id: "", cursors: [], ...changed });
  };
  const turnPage = (step: number) => {
    if (step > 0 && nextCursor) change({ cursors: [...cursors, nextCursor] });
    if (step < 0 && cursors.length) change({ cursors: cursors.slice(0, -1) });
  };
  const find = (event: SubmitEvent) => {
    event.preventDefault();
    const field = (event.target as HTMLFormElement).querySelector("input")!;
    change({ id: field.value.trim().toLowerCase() });
    field.blur();
  };
  useKeys({ u: undo, g: () => setAsGrid(!asGrid) });
  useEffect(() => {
    const timer = setTimeout(() => (progress.value = ""), PROGRESS_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [progress.value, saving.value]);

  const empty = id ? "No kept photo has that id." : cursors.length || predicted ? "No more photos." : LISTS[list].empty;
  const busy = saving.value.length > 0;
  return (
    <>
      <div class="heading">
        <Title>Queue</Title>
        <span class="small" role="status">
          {busy ? "Saving…" : progress.value}
        </span>
        <button class="button" disabled={!canUndo.value} onClick={undo}>
          Undo <kbd>U</kbd>
        </button>
        <button class="button" onClick={() => setAsGrid(!asGrid)}>
          {asGrid ? "One at a time" : "Grid"} <kbd>G</kbd>
        </button>
      </div>
      <div class="filters small">
        <Menu
          name="Show"
          value={list}
          options={Object.entries(LISTS).map(([value, { name }]) => [value, name])}
          choose={(list) => change({ list })}
        />
        <Menu name="Order" value={order} options={Object.entries(ORDERS)} choose={(order) => change({ order })} />
        <Menu
          name="The model said"
          value={predicted}
          options={[["", "Anything"], ...settings.value!.classes.map(({ id, name }) => [id, name])]}
          choose={(predicted) => change({ predicted })}
        />
        <form role="search" onSubmit={find}>
          <label>
            Find by id
            <input key={id} type="text" defaultValue={id} autocomplete="off" />
          </label>
        </form>
      </div>
      <Unsettled />
      <Notice>{news.value}</Notice>
      {!listing.items.value.length ? (
        listing.loaded.value && !busy && <p class="card">{empty}</p>
      ) : asGrid ? (
        <Grid key={listing} listing={listing} onOpen={(id) => ((listing.opened.value = id), setAsGrid(false))} />
      ) : (
        <Single key={listing} listing={listing} turnPage={turnPage} />
      )}
      <p class="steps small">
        {id && (
          <button class="link" onClick={() => change({})}>
            Back to the list
          </button>
        )}
        {cursors.length > 0 && (
          <button class="link" onClick={() => turnPage(-1)}>
            Previous page
          </button>
        )}
        {asGrid && nextCursor && (
          <button class="link" onClick={() => turnPage(1)}>
            Next page
          </button>
        )}
      </p>
    </>
  );
}
