import { useEffect } from "preact/hooks";
import type { Photo } from "../state/case";
import { dispatch, type CheckId } from "../state/cases";

/** Examines a check's photo if it still has no outcome, as after a reload in the middle. */
export function useExamination(id: CheckId, photo?: Photo): void {
  const photoId = photo && !photo.outcome ? photo.id : undefined;
  useEffect(() => {
    if (!photoId) return;
    import("./examine").then(
      ({ examine }) => examine(id),
      () => dispatch(id, { type: "examined", photoId, outcome: { whyNoServer: "unreachable" } }),
    );
  }, [photoId]);
}
