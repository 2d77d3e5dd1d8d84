import createLibheif from "libheif-js/libheif-wasm/libheif.js";
import wasmUrl from "libheif-js/libheif-wasm/libheif.wasm?url";

export type HeicReply =
  { width: number; height: number; pixels: Uint8ClampedArray<ArrayBuffer> } | "damaged" | "too_large" | "no_decoder";

/** The part of the library that its own types leave out. */
interface HeifImage {
  is_primary(): boolean;
  get_width(): number;
  get_height(): number;
  display(target: { data: Uint8ClampedArray }, done: (result: unknown) => void): void;
}
type Libheif = { HeifDecoder: new () => { decode(file: ArrayBuffer): HeifImage[] } };

// A full decode takes about ten bytes a pixel, which is all that a phone's browser will give.
const MAX_PIXELS = 64_000_000;

async function decode(file: ArrayBuffer): Promise<HeicReply> {
  const wasmBinary = await (await fetch(wasmUrl)).arrayBuffer();
  const { HeifDecoder } = (await createLibheif({ wasmBinary })) as unknown as Libheif;
  const images = new HeifDecoder().decode(file);
  const image = images.find((each) => each.is_primary()) ?? images[0];
  if (!image) return "damaged";
  const [width, height] = [image.get_width(), image.get_height()];
  if (width * height > MAX_PIXELS) return "too_large";
  const pixels = new Uint8ClampedArray(width * height * 4);
  return (await new Promise((done) => image.display({ data: pixels }, done))) ? { width, height, pixels } : "damaged";
}

onmessage = async ({ data }: MessageEvent<ArrayBuffer>) => {
  const reply = await decode(data).catch((): HeicReply => "no_decoder");
  postMessage(reply, { transfer: typeof reply === "string" ? [] : [reply.pixels.buffer] });
};
// The library decodes in a task of its own, where running out of memory would otherwise leave the page waiting.
addEventListener("unhandledrejection", () => postMessage("damaged"));
