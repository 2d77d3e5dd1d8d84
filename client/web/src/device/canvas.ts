import type { BorderLimits } from "../api/types";
import { contentArea } from "./borders";
import { fromRgba, type Area, type Raster } from "./raster";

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

export const rasterOf = (canvas: HTMLCanvasElement): Raster =>
  fromRgba(canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height));

/** The part of `area` inside any plain bars, which are looked for in a copy of `longSide` pixels. */
export function trimBorders(source: CanvasImageSource, area: Area, longSide: number, limits: BorderLimits): Area {
  const small = rasterOf(shrink(source, area, longSide));
  const { x, y, width, height } = contentArea(small, limits);
  const [across, down] = [area.width / small.width, area.height / small.height];
  return { x: area.x + x * across, y: area.y + y * down, width: width * across, height: height * down };
}

export const toJpeg = (canvas: HTMLCanvasElement): Promise<Blob> =>
  new Promise((resolve, reject) =>
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("No picture"))), "image/jpeg", 0.92),
  );
