/** A page of submissions that keeps itself up to date, and never reorders under the reviewer. */
import { computed, signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { body } from "../../api/client";
import type { Submission } from "../../api/types";
import type { paths } from "../../generated/api";
import { fail, news, problem, progress, service } from "../session";
import { saving, watchers, WITHDRAWN } from "./decisions";

export type Filter = NonNullable<paths["/v1/admin/submissions"]["get"]["parameters"]["query"]>;
/** `newer` is somebody else's review of a held photo. The photo keeps its old `etag`, so a decision will clash. */
export type Listed = Submission & { newer?: Submission };

const PAGE_SIZE = 24;
const REFRESH_MILLISECONDS = 3000;
const FIELDS = ["state", "predicted", "photo_group", "conflict"] as const;

const list = (query: Filter) => body(service().GET("/v1/admin/submissions", { params: { query } }));

export class Listing {
  readonly loaded = signal(false);
  readonly nextCursor = signal<string | null>(null);
  /** The photo to show alone. */
  readonly opened = signal<string>();
  /** A photo leaves as soon as it is decided, so that the next key meets the next one. */
  readonly items = computed(() => this.all.value.filter(({ id }) => !saving.value.includes(id)));
  /** The photos that the reviewer is deciding on. */
  held: string[] = [];

  private readonly all = signal<Listed[]>([]);
  private refreshing = false;
  private stopped = false;
  /** Saved since the refresh under way began, which may therefore be out of date about them. */
  private readonly savedMeanwhile = new Set<string>();

  constructor(private readonly filter: Filter) {}

  /** Returns the function that stops it. */
  start(): () => void {
    const refresh = () => document.hidden || this.refresh();
    const timer = setInterval(refresh, REFRESH_MILLISECONDS);
    document.addEventListener("visibilitychange", refresh);
    watchers.add(this.saved);
    this.refresh();
    return () => {
      this.stopped = true;
      clearInterval(timer);
      document.removeEventListener("visibilitychange", refresh);
      watchers.delete(this.saved);
    };
  }

  readonly refresh = async () => {
    if (this.refreshing) return;
    this.refreshing = true;
    this.savedMeanwhile.clear();
    try {
      const asked = this.all.value.map(({ id }) => id);
      const [current, first] = await Promise.all([
        asked.length ? list({ id: asked, limit: asked.length }) : undefined,
        asked.length < PAGE_SIZE || !this.nextCursor.value ? list({ ...this.filter, limit: PAGE_SIZE }) : undefined,
      ]);
      if (this.stopped) return;
      if (current) this.update(asked, current.items);
      if (first) {
        if (this.loaded.value && !asked.length && first.items.length) progress.value = news.value = "";
        this.add(first.items.filter(({ id }) => !asked.includes(id)));
        this.nextCursor.value = first.next_cursor;
      }
      this.loaded.value = true;
      problem.value = "";
    } catch (error) {
      if (!this.stopped) fail(error);
    } finally {
      this.refreshing = false;
    }
  };

  private update(asked: string[], found: Submission[]): void {
    this.all.value = this.all.value.flatMap((item): Listed[] => {
      if (!asked.includes(item.id) || this.isBusy(item.id)) return [item];
      const now = found.find(({ id }) => id === item.id);
      if (!now) news.value = WITHDRAWN;
      else if (now.etag !== item.etag && this.held.includes(item.id)) return [{ ...item, newer: now }];
      return now && this.fits(now) ? [now] : [];
    });
  }

  private add(found: Submission[]): void {
    const fresh = found.filter(({ id }) => !this.isBusy(id));
    this.all.value = [...this.all.value, ...fresh.slice(0, Math.max(0, PAGE_SIZE - this.all.value.length))];
  }

  private readonly saved = (id: string, now?: Submission, undone?: boolean) => {
    this.savedMeanwhile.add(id);
    const kept = now && this.fits(now) ? [now] : [];
    const all = this.all.value;
    if (all.some((item) => item.id === id)) this.all.value = all.flatMap((item) => (item.id === id ? kept : [item]));
    else if (undone) this.all.value = [...kept, ...all];
    if (undone && kept.length) this.opened.value = id;
    if (!this.all.value.length) this.refresh();
  };

  private isBusy(id: string): boolean {
    return this.savedMeanwhile.has(id) || saving.value.includes(id);
  }

  private fits(item: Submission): boolean {
    const { filter } = this;
    return (
      FIELDS.every((name) => (filter[name] ?? item[name]) === item[name]) && (filter.id?.includes(item.id) ?? true)
    );
  }
}

/** With no filter, it stays empty. */
export function useListing(filter: Filter | undefined): Listing {
  const listing = useMemo(() => new Listing(filter ?? {}), [JSON.stringify(filter)]);
  useEffect(() => filter && listing.start(), [listing]);
  return listing;
}
