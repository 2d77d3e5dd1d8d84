import type { Settings } from "../api";
import { resize } from "./pixels";

const SIDE = 56;

/** The check of `quality.py`, with its limits from the settings. */
export function findFlaw(canvas: HTMLCanvasElement, limits: Settings["quality"]): string | undefined {
  const sides = [canvas.width, canvas.height];
  if (Math.max(...sides) < limits.long_side || Math.min(...sides) < limits.short_side) return "tiny";

  const rgb = resize(canvas, 2 * SIDE, 2 * SIDE);
  const grey = new Array<number>(SIDE * SIDE).fill(0);
  for (let pixel = 0; pixel < 4 * SIDE * SIDE; pixel++) {
    const [row, column] = [Math.floor(pixel / (2 * SIDE)), pixel % (2 * SIDE)];
    const light = 0.299 * rgb[3 * pixel] + 0.587 * rgb[3 * pixel + 1] + 0.114 * rgb[3 * pixel + 2];
    grey[(row >> 1) * SIDE + (column >> 1)] += Math.round(light) / 4;
  }
  const mean = grey.reduce((sum, value) => sum + value) / grey.length;
  const contrast = Math.sqrt(meanSquare(0, 0, (at) => grey[at] - mean));
  if (contrast < limits.contrast || Math.max(...grey) < limits.highlight) return "blank";

  const slope =
    meanSquare(1, 0, (at) => grey[at + 1] - grey[at]) + meanSquare(0, 1, (at) => grey[at + SIDE] - grey[at]);
  const curvature = meanSquare(2, 2, (corner) => {
    const at = corner + SIDE + 1;
    return grey[at - 1] + grey[at + 1] + grey[at - SIDE] + grey[at + SIDE] - 4 * grey[at];
  });
  return curvature - limits.rounding_noise < limits.sharpness ** 2 * slope ? "blurred" : undefined;
}

function meanSquare(fewerColumns: number, fewerRows: number, value: (at: number) => number): number {
  let sum = 0;
  for (let row = 0; row < SIDE - fewerRows; row++) {
    for (let column = 0; column < SIDE - fewerColumns; column++) sum += value(row * SIDE + column) ** 2;
  }
  return sum / ((SIDE - fewerRows) * (SIDE - fewerColumns));
}
