/** From a chosen file to a picture that this browser can show. Nothing here uses the server. */
import { shrink, toJpeg } from "../../device/canvas";
import type { HeicReply } from "./heic.worker";

export type WhyUnopened = "not_a_photo" | "damaged" | "too_large" | "hdr" | "no_decoder";
export class Unopened extends Error {
  constructor(readonly why: WhyUnopened) {
    super(why);
  }
}

// Enough to crop from, and within what a phone's canvas can hold.
const HEIC_SIDE = 3072;
const HEADER_BYTES = 200_000;

export async function openPhoto(file: Blob): Promise<Blob> {
  try {
    (await createImageBitmap(file, { resizeWidth: 1, resizeHeight: 1 })).close();
    return file;
  } catch {
    const header = Array.from(new Uint8Array(await file.slice(0, HEADER_BYTES).arrayBuffer()), (byte) =>
      String.fromCharCode(byte),
    ).join("");
    if (/^....ftyp(hei[cxms]|hev[cx]|m[is]f1)/s.test(header)) return openHeic(file, header);
    throw new Unopened(/^(\xff\xd8\xff|\x89PNG)/.test(header) ? "damaged" : "not_a_photo");
  }
}

async function openHeic(file: Blob, header: string): Promise<Blob> {
  // The decoder gives the file's own colours. Read as sRGB, an iPhone's reds would be too dull.
  const [, primaries, transfer] = header.match(/colrnclx\0(.)\0(.)/s) ?? [];
  if (transfer === "\x10" || transfer === "\x12") throw new Unopened("hdr");
  const isP3 = primaries === "\x0c" || header.replaceAll("\0", "").includes("Display P3");

  const { width, height, pixels } = await decodeHeic(await file.arrayBuffer());
  const image = await createImageBitmap(
    new ImageData(pixels, width, height, { colorSpace: isP3 ? "display-p3" : "srgb" }),
  );
  return toJpeg(shrink(image, { x: 0, y: 0, width, height }, HEIC_SIDE)).finally(() => image.close());
}

/** In a worker, so that the emergency link answers meanwhile, and so that the decoder's memory is given back. */
function decodeHeic(bytes: ArrayBuffer) {
  const worker = new Worker(new URL("./heic.worker.ts", import.meta.url));
  return new Promise<Exclude<HeicReply, string>>((resolve, reject) => {
    worker.onmessage = ({ data }: MessageEvent<HeicReply>) =>
      typeof data === "string" ? reject(new Unopened(data)) : resolve(data);
    worker.onerror = (event) => (event.preventDefault(), reject(new Unopened("no_decoder")));
    worker.postMessage(bytes, [bytes]);
  }).finally(() => worker.terminate());
}
