/** `inference/model.py`: the bundle's models, loaded on first use. */
import { SERVICE } from "../api/client";
import type { ServedModel, Settings } from "../api/types";
import { download, keepOnly } from "./downloads";
import { resize, type Raster } from "./raster";
import type { Network } from "./runtime";
import { judge, type Outputs } from "./verdict";

const networks = new Map<string, Promise<Network>>();

export const modelNamed = (settings: Settings, name: string) => settings.models.find((model) => model.name === name);

function urlOf(model: ServedModel): string {
  const { name } = model.files.find((file) => file.format === "onnx")!;
  return `${SERVICE}v1/models/${model.version}/${name}`;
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

export async function run(model: ServedModel, photo: Raster): Promise<Outputs> {
  const [width, height] = model.preprocessing.size;
  const tensors = await (await network(model))(resize(photo, width, height));
  const [logits, attention, patternLogits] = ["logits", "attention", "pattern_logits"].map((name) => {
    const tensor = tensors[model.outputs.indexOf(name)];
    return tensor && { values: Array.from(tensor.data as Float32Array), shape: tensor.dims };
  });
  const rows = ({ values, shape: [, length, columns] }: typeof attention) =>
    Array.from({ length }, (_, row) => values.slice(row * columns, (row + 1) * columns));
  return { logits: logits.values, attention: attention && rows(attention), patternLogits: patternLogits?.values };
}

/** Loads the gate, saves the student for use offline, and drops the files of older models. */
export async function prepare(settings: Settings): Promise<void> {
  await network(modelNamed(settings, "gate")!);
  const student = modelNamed(settings, "student");
  if (student) await download(urlOf(student));
  await keepOnly([...settings.models.map(urlOf), (await import("./runtime")).RUNTIME_URL]);
}

/** `photoAt` gives the photo at so many pixels on its long side. A small model is served half an upload. */
export async function classify(photoAt: (longSide: number) => Raster, settings: Settings) {
  const student = modelNamed(settings, "student");
  if (!student) throw new Error("This bundle has no student");
  const half = settings.upload.size / 2;
  const small = Math.max(...student.preprocessing.size) <= (half * 3) / 4;
  const outputs = await run(student, photoAt(small ? half : settings.upload.size));
  return { ...judge(outputs, student, settings), attention: outputs.attention };
}
