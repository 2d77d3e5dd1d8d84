import { useLayoutEffect } from "preact/hooks";

export function useKeys(actions: Record<string, () => unknown>): void {
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent) => {
      // A held key must not run through the queue.
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      const action = actions[event.key.toLowerCase()];
      if (!action) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}
