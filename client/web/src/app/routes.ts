/** The screen is in the address, and only the person's own action changes it. */
import { signal } from "@preact/signals";
import type { CheckId } from "./state/cases";

const parse = () => location.hash.slice(1).split("/").filter(Boolean);

/** The parts of the address after `#`. */
export const route = signal(parse());

function follow(): void {
  if (parse().join("/") !== route.peek().join("/")) route.value = parse();
}
addEventListener("hashchange", follow);

export const link = (...parts: (string | number | undefined)[]): string =>
  `#/${parts.filter((part) => part !== undefined).join("/")}`;

export const checkLink = ({ caseId, index }: CheckId, ...parts: (string | number)[]): string =>
  link("case", caseId, index, ...parts);

export const absolute = (address: string): string => new URL(address, location.origin + location.pathname).href;

/** `replace` is for a screen that Back should skip. */
export function go(address: string, { replace = false } = {}): void {
  if (replace) location.replace(address);
  else location.assign(address);
  follow();
}
