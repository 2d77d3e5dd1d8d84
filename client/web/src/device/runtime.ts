import wasmUrl from "onnxruntime-web/ort-wasm-simd-threaded.wasm?url";
import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { download } from "./downloads";
import type { Raster } from "./raster";

// Threads would need cross-origin isolation, and these models take milliseconds on one.
env.wasm.numThreads = 1;
env.logLevel = "error";

export const RUNTIME_URL = new URL(wasmUrl, location.href).href;
export type Network = (input: Raster) => Promise<Tensor[]>;

export async function load(file: ArrayBuffer): Promise<Network> {
  env.wasm.wasmBinary ??= await download(RUNTIME_URL);
  const session = await InferenceSession.create(new Uint8Array(file));
  return async ({ width, height, bytes }) => {
    const outputs = await session.run({ [session.inputNames[0]]: new Tensor("uint8", bytes, [1, height, width, 3]) });
    return session.outputNames.map((name) => outputs[name]);
  };
}
