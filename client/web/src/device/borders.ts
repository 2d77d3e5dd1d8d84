/** `photos/borders.py`: plain bars around a photo, as in a screenshot, are not part of it. */
import type { BorderLimits } from "../api/types";
import type { Area, Raster } from "./raster";

/** One channel of one pixel of a row, or of a column. */
type Lines = (line: number, position: number, channel: number) => number;
const CHANNELS = [0, 1, 2];

export function contentArea({ width, height, bytes }: Raster, limits: BorderLimits): Area {
  const rows: Lines = (y, x, channel) => bytes[(y * width + x) * 3 + channel];
  const [top, bottom] = contentSpan(rows, height, width, limits);
  const [left, right] = contentSpan((x, y, channel) => rows(top + y, x, channel), width, bottom - top, limits);
  // Something small on a plain ground, such as a tick on paper, is framed as its photographer meant.
  if (Math.max((right - left) / width, (bottom - top) / height) < limits.least_kept) {
    return { x: 0, y: 0, width, height };
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

function contentSpan(lines: Lines, count: number, length: number, limits: BorderLimits): [number, number] {
  const positions = [...Array(length).keys()];
  const isFlat = (line: number) =>
    CHANNELS.every((channel) => {
      const values = positions.map((position) => lines(line, position, channel));
      return Math.max(...values) - Math.min(...values) <= limits.flat;
    });
  const bars = [0, count - 1].filter(isFlat);
  const differs = (line: number, bar: number) =>
    positions.some((position) =>
      CHANNELS.some((channel) => Math.abs(lines(line, position, channel) - lines(bar, 0, channel)) > limits.tolerance),
    );

  const runs: [number, number][] = [];
  for (let line = 0, start = 0; line <= count; line++) {
    if (line < count && bars.every((bar) => differs(line, bar))) continue;
    if (line - start > limits.icon * count) runs.push([start, line]);
    start = line + 1;
  }
  return runs.length ? [runs[0][0], runs.at(-1)![1]] : [0, count];
}
