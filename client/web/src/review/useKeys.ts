import { useLayoutEffect } from "preact/hooks";

const TAKES_TYPING = "select, textarea, input:not([type=radio], [type=checkbox])";

/** The actions are replaced as each render is committed, so a key always meets what is on screen. */
export function useKeys(actions: Record<string, () => unknown>): void {
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent) => {
      // A held key must not run through the queue.
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      const action = actions[event.key.toLowerCase()];
      if (!action || (event.target instanceof Element && event.target.closest(TAKES_TYPING))) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}
