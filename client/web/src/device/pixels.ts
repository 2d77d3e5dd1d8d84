export interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Draws straight to a small canvas: on phones, a canvas the size of the photo can come out black. */
export function shrink(source: CanvasImageSource, area: Area, longSide: number): HTMLCanvasElement {
  const scale = Math.min(1, longSide / Math.max(area.width, area.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(area.width * scale));
  canvas.height = Math.max(1, Math.round(area.height * scale));
  const context = canvas.getContext("2d", { willReadFrequently: true })!;
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(source, area.x, area.y, area.width, area.height, 0, 0, canvas.width, canvas.height);
  return canvas;
}

export const toJpeg = (canvas: HTMLCanvasElement): Promise<Blob> =>
  new Promise((resolve, reject) =>
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("No picture"))), "image/jpeg", 0.92),
  );

/** RGB bytes, resized as Pillow's bilinear filter does it. A canvas resizes differently in every browser. */
export function resize(canvas: HTMLCanvasElement, width: number, height: number): Uint8Array {
  const rgba = canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height).data;
  const narrowed = resizeRowsAndTranspose(rgba, 4, canvas.width, canvas.height, width);
  return resizeRowsAndTranspose(narrowed, 3, canvas.height, width, height);
}

function resizeRowsAndTranspose(pixels: ArrayLike<number>, channels: number, from: number, rows: number, to: number) {
  const resized = new Uint8Array(to * rows * 3);
  const reach = Math.max(1, from / to);
  for (let x = 0; x < to; x++) {
    const centre = ((x + 0.5) * from) / to;
    const first = Math.max(0, Math.floor(centre - reach + 0.5));
    const count = Math.min(from, Math.floor(centre + reach + 0.5)) - first;
    const weights = Array.from({ length: count }, (_, n) =>
      Math.max(0, 1 - Math.abs(first + n + 0.5 - centre) / reach),
    );
    const total = weights.reduce((sum, weight) => sum + weight);
    for (let row = 0; row < rows; row++) {
      for (let channel = 0; channel < 3; channel++) {
        let sum = 0;
        for (let n = 0; n < count; n++) sum += weights[n] * pixels[(row * from + first + n) * channels + channel];
        resized[(x * rows + row) * 3 + channel] = Math.round(sum / total);
      }
    }
  }
  return resized;
}
