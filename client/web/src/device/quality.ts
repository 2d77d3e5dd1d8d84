/** `photos/quality.py`, with its limits from the settings. */
import type { QualityLimits } from "../api/types";
import { BOX, grey, resize, type Raster } from "./raster";

export const QUALITY_SIDE = 112;
const SIDE = QUALITY_SIDE / 2;
const COLOUR_SIDE = 28;

export function findFlaw(photo: Raster, limits: QualityLimits): "tiny" | "blank" | "blurred" | undefined {
  const sides = [photo.width, photo.height];
  if (Math.max(...sides) < limits.long_side || Math.min(...sides) < limits.short_side) return "tiny";

  const { bytes } = resize(grey(photo), QUALITY_SIDE, QUALITY_SIDE);
  const light = new Array<number>(SIDE * SIDE).fill(0);
  for (let pixel = 0; pixel < QUALITY_SIDE ** 2; pixel++) {
    const [row, column] = [Math.floor(pixel / QUALITY_SIDE), pixel % QUALITY_SIDE];
    light[(row >> 1) * SIDE + (column >> 1)] += bytes[3 * pixel] / 4;
  }
  const mean = light.reduce((sum, value) => sum + value) / light.length;
  const contrast = Math.sqrt(meanSquare(0, 0, (at) => light[at] - mean));
  if (contrast < limits.contrast || Math.max(...light) < limits.highlight) return "blank";

  const slope =
    meanSquare(1, 0, (at) => light[at + 1] - light[at]) + meanSquare(0, 1, (at) => light[at + SIDE] - light[at]);
  const curvature = meanSquare(2, 2, (corner) => {
    const at = corner + SIDE + 1;
    return light[at - 1] + light[at + 1] + light[at - SIDE] + light[at + SIDE] - 4 * light[at];
  });
  return curvature - limits.rounding_noise < limits.sharpness ** 2 * slope ? "blurred" : undefined;
}

/** In grey, a faint rash looks like healthy skin. */
export function hasColour(photo: Raster, limits: QualityLimits): boolean {
  const { bytes } = resize(photo, COLOUR_SIDE, COLOUR_SIDE, BOX);
  return bytes.some((value, at) => at % 3 > 0 && Math.abs(value - bytes[at - 1]) > limits.chroma);
}

function meanSquare(fewerColumns: number, fewerRows: number, value: (at: number) => number): number {
  let sum = 0;
  for (let row = 0; row < SIDE - fewerRows; row++) {
    for (let column = 0; column < SIDE - fewerColumns; column++) sum += value(row * SIDE + column) ** 2;
  }
  return sum / ((SIDE - fewerRows) * (SIDE - fewerColumns));
}
