import { body } from "../../api/client";
import { service } from "../session";

let ahead: { id: string; photo: Promise<Blob> } | undefined;

function download(id: string, thumbnail: boolean): Promise<Blob> {
  const params = { path: { id }, query: { thumbnail } };
  return body(service().GET("/v1/admin/submissions/{id}/photo", { params, parseAs: "blob" }));
}

export function fetchPhoto(id: string, thumbnail: boolean): Promise<Blob> {
  if (thumbnail || ahead?.id !== id) return download(id, thumbnail);
  const { photo } = ahead;
  ahead = undefined;
  return photo.catch(() => download(id, false));
}

/** Fetches the next photo while the reviewer looks at this one. */
export function fetchAhead(id: string): void {
  if (ahead?.id === id) return;
  ahead = { id, photo: download(id, false) };
  ahead.photo.catch(() => undefined);
}
