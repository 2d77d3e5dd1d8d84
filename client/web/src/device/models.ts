import { request, type ServedModel, type Settings } from "../api";
import { resize } from "./pixels";
import { findFlaw } from "./quality";
import type { Network } from "./runtime";
import { judge, softmax } from "./verdict";

const CACHE = "biteai-models";
const networks = new Map<string, Promise<Network>>();

const named = (settings: Settings, name: string) => settings.models.find((model) => model.name === name);
const urlOf = (model: ServedModel) => model.files.find((file) => file.format === "onnx")!.url;

async function download(url: string): Promise<ArrayBuffer> {
  // Plain HTTP has no cache storage.
  const cache = await globalThis.caches?.open(CACHE).catch(() => undefined);
  const saved = await cache?.match(url);
  if (saved) return saved.arrayBuffer();
  const file = await (await request(url, { seconds: 120 })).arrayBuffer();
  await cache?.put(url, new Response(file)).catch(() => undefined);
  return file;
}

function network(model: ServedModel): Promise<Network> {
  const url = urlOf(model);
  if (!networks.has(url)) {
    const loading = Promise.all([import("./runtime"), download(url)]).then(([runtime, file]) => runtime.load(file));
    loading.catch(() => networks.delete(url));
    networks.set(url, loading);
  }
  return networks.get(url)!;
}

async function run(model: ServedModel, canvas: HTMLCanvasElement) {
  const [width, height] = model.preprocessing.size;
  const outputs = await (await network(model))(resize(canvas, width, height), width, height);
  return outputs.map((tensor) => ({ values: Array.from(tensor.data as Float32Array), shape: tensor.dims }));
}

/** Loads the gate, saves the student for use offline, and drops the files of older models. */
export async function prepare(settings: Settings): Promise<void> {
  await network(named(settings, "gate")!);
  const student = named(settings, "student");
  if (!student || !globalThis.caches) return;
  await download(urlOf(student));
  const cache = await caches.open(CACHE);
  const current = settings.models.map(urlOf);
  for (const saved of await cache.keys()) if (!current.includes(new URL(saved.url).pathname)) await cache.delete(saved);
}

/** Why the photo is refused, if it is. Rejects if this browser cannot run the gate. */
export async function screen(canvas: HTMLCanvasElement, settings: Settings, skipGate: boolean) {
  const flaw = findFlaw(canvas, settings.quality);
  if (flaw || skipGate) return flaw;
  const gate = named(settings, "gate")!;
  const start = performance.now();
  const [logits] = await run(gate, canvas);
  performance.measure("gate", { start });
  return softmax(logits.values)[gate.classes.indexOf("skin")] < gate.threshold ? "not_skin" : undefined;
}

export async function classifyHere(canvas: HTMLCanvasElement, settings: Settings) {
  const student = named(settings, "student");
  if (!student) throw new Error("This bundle has no student");
  const [logits, { values, shape }] = await run(student, canvas);
  const attention = Array.from({ length: shape[1] }, (_, row) => values.slice(row * shape[2], (row + 1) * shape[2]));
  return { ...judge(logits.values, student, settings), attention };
}
