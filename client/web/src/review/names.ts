import type { Settings } from "../api/types";

export const className = (settings: Settings | undefined, id: string): string =>
  settings?.classes.find((known) => known.id === id)?.name ?? id.replaceAll("_", " ");
