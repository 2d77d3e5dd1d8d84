/** Pillow's arithmetic, to the bit. A canvas resizes differently in every browser, and the models notice. */

export interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Rows of RGB bytes. */
export interface Raster {
  width: number;
  height: number;
  bytes: Uint8Array;
}

interface Filter {
  support: number;
  weight(distance: number): number;
}

export const BILINEAR: Filter = { support: 1, weight: (distance) => Math.max(0, 1 - Math.abs(distance)) };
export const BOX: Filter = { support: 0.5, weight: (distance) => Number(distance > -0.5 && distance <= 0.5) };
const FRACTION_BITS = 22;

const blank = (width: number, height: number): Raster => ({ width, height, bytes: new Uint8Array(width * height * 3) });

export function fromRgba({ width, height, data }: ImageData): Raster {
  const raster = blank(width, height);
  for (let at = 0; at < raster.bytes.length; at++) raster.bytes[at] = data[at + Math.floor(at / 3)];
  return raster;
}

/** `Image.convert("L")`, with the one value in all three channels. */
export function grey({ width, height, bytes }: Raster): Raster {
  const result = blank(width, height);
  for (let at = 0; at < bytes.length; at += 3) {
    result.bytes.fill((bytes[at] * 19595 + bytes[at + 1] * 38470 + bytes[at + 2] * 7471 + 0x8000) >> 16, at, at + 3);
  }
  return result;
}

/** `Image.reduce`: the mean of each block. Blocks at the right and bottom edges may be smaller. */
export function reduce({ width, height, bytes }: Raster, across: number, down: number): Raster {
  const result = blank(Math.ceil(width / across), Math.ceil(height / down));
  // For these sizes Pillow divides whole blocks in fixed point, which can round down once more.
  const fixedPointCount = ["1x3", "3x1", "3x3", "5x5"].includes(`${across}x${down}`) ? across * down : 0;
  let at = 0;
  for (let top = 0; top < height; top += down) {
    for (let left = 0; left < width; left += across) {
      const [right, bottom] = [Math.min(width, left + across), Math.min(height, top + down)];
      const count = (right - left) * (bottom - top);
      for (let channel = 0; channel < 3; channel++) {
        let sum = count >> 1;
        for (let y = top; y < bottom; y++)
          for (let x = left; x < right; x++) sum += bytes[(y * width + x) * 3 + channel];
        result.bytes[at++] = count === fixedPointCount ? (sum * Math.floor(2 ** 24 / count)) / 2 ** 24 : sum / count;
      }
    }
  }
  return result;
}

/** `Image.resize`. Each pass rounds, so their order shows: Pillow 13 goes down first if that saves much work. */
export function resize(raster: Raster, width: number, height: number, filter = BILINEAR): Raster {
  const acrossThenDown = (from: Raster, toWidth: number) =>
    resizeRowsAndTranspose(resizeRowsAndTranspose(from, toWidth, filter), height, filter);
  const downFirst = raster.height - height > Math.max(0, 2 * (raster.width - width));
  return acrossThenDown(downFirst ? acrossThenDown(raster, raster.width) : raster, width);
}

function resizeRowsAndTranspose({ width, height, bytes }: Raster, to: number, filter: Filter): Raster {
  const result = blank(height, to);
  const scale = width / to;
  const stretch = Math.max(1, scale);
  for (let x = 0; x < to; x++) {
    const centre = (x + 0.5) * scale;
    const first = Math.max(0, Math.floor(centre - filter.support * stretch + 0.5));
    const length = Math.min(width, Math.floor(centre + filter.support * stretch + 0.5)) - first;
    const exact = Array.from({ length }, (_, n) => filter.weight((first + n - centre + 0.5) * (1 / stretch)));
    const total = exact.reduce((sum, weight) => sum + weight);
    const weights = exact.map((weight) => Math.round((weight / total) * 2 ** FRACTION_BITS));
    for (let row = 0; row < height; row++) {
      for (let channel = 0; channel < 3; channel++) {
        let sum = 1 << (FRACTION_BITS - 1);
        for (let n = 0; n < length; n++) sum += weights[n] * bytes[(row * width + first + n) * 3 + channel];
        result.bytes[(x * height + row) * 3 + channel] = Math.min(255, sum >> FRACTION_BITS);
      }
    }
  }
  return result;
}
