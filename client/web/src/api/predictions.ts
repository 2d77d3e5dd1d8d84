import { api, body } from "./client";
import type { Prediction } from "./types";

/** Those that are undefined, false or empty are left out. */
export type Fields = Record<string, string | boolean | undefined>;

const SLOWEST_BYTES_A_SECOND = 50_000;
export const uploadSeconds = (photo: Blob): number => 15 + photo.size / SLOWEST_BYTES_A_SECOND;

export function predict(photo: Blob, fields: Fields, installId: string): Promise<Prediction> {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) form.set(name, String(value));
  form.set("file", photo, "photo.jpg");
  const request = { headers: { "X-Install-Id": installId }, body: form as never };
  return body(api({ seconds: uploadSeconds(photo) }).POST("/v1/predictions", request));
}
