import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

// Threads would need cross-origin isolation, and these models take milliseconds on one.
env.wasm.numThreads = 1;
env.logLevel = "error";

export type Network = (pixels: Uint8Array, width: number, height: number) => Promise<Tensor[]>;

export async function load(file: ArrayBuffer): Promise<Network> {
  const session = await InferenceSession.create(new Uint8Array(file));
  return async (pixels, width, height) => {
    const outputs = await session.run({ [session.inputNames[0]]: new Tensor("uint8", pixels, [1, height, width, 3]) });
    return session.outputNames.map((name) => outputs[name]);
  };
}
