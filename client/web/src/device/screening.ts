/** `inference/screening.py`: whether a photo is fit to send. */
import type { Settings } from "../api/types";
import { modelNamed, run } from "./models";
import { findFlaw, hasColour, QUALITY_SIDE } from "./quality";
import { reduce, type Raster } from "./raster";
import { softmax } from "./verdict";

// After this long the server's gate decides, as it does where the browser cannot run one.
const GATE_PATIENCE = 10_000;

/** Why the photo is refused, if it is: a key of the settings' `texts`. */
export async function screen(photo: Raster, settings: Settings, skipGate = false): Promise<string | undefined> {
  const thumbnail = gateThumbnail(photo, settings);
  const flaw = findFlaw(thumbnail, settings.quality);
  if (flaw) return flaw;
  if (!skipGate) {
    const gaveUp = new Promise<true>((resolve) => setTimeout(resolve, GATE_PATIENCE, true));
    if (!(await Promise.race([passesGate(thumbnail, settings).catch(() => true), gaveUp]))) return "not_skin";
  }
  return hasColour(thumbnail, settings.quality) ? undefined : "no_colour";
}

export function gateThumbnail(photo: Raster, settings: Settings): Raster {
  const side = Math.max(QUALITY_SIDE, ...modelNamed(settings, "gate")!.preprocessing.size);
  return reduce(photo, Math.max(1, Math.floor(photo.width / side)), Math.max(1, Math.floor(photo.height / side)));
}

export async function passesGate(thumbnail: Raster, settings: Settings): Promise<boolean> {
  const gate = modelNamed(settings, "gate")!;
  const start = performance.now();
  const skin = softmax((await run(gate, thumbnail)).logits)[gate.classes.indexOf("skin")];
  performance.measure("gate", { start, detail: { skin } });
  return skin >= gate.threshold;
}
