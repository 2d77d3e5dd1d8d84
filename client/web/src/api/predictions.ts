import { api, body } from "./client";
import type { Prediction } from "./types";

const SLOWEST_BYTES_A_SECOND = 50_000;

/** Sends one photo. Fields that are undefined or empty are left out. */
export function predict(
  photo: Blob,
  fields: Record<string, string | boolean | undefined>,
  header: Record<string, string>,
): Promise<Prediction> {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) form.set(name, String(value));
  form.set("file", photo, "photo.jpg");
  const client = api({ seconds: 15 + photo.size / SLOWEST_BYTES_A_SECOND });
  return body(client.POST("/v1/predictions", { params: { header }, body: form as never }));
}
