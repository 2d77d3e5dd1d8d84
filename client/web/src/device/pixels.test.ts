import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { expect, test, vi } from "vitest";
import { contentArea } from "./borders";
import { findFlaw, hasColour } from "./quality";
import { resize } from "./raster";

vi.stubGlobal("location", new URL("http://localhost/"));
const { gateThumbnail } = await import("./screening");

// Made afresh by the Python on the PATH, so that they cannot go stale.
const options = { cwd: "../..", maxBuffer: 2 ** 28, encoding: "utf8" } as const;
const { quality, borders, cases } = JSON.parse(execFileSync("python", ["-m", "tests.support.pixel_cases"], options));

test("shrinks, trims and screens as the Python does, to the bit", { timeout: 120_000 }, () => {
  for (const { width, height, bytes, size, expected } of cases) {
    const photo = { width, height, bytes: Buffer.from(bytes, "base64") };
    const thumbnail = gateThumbnail(photo, { models: [{ name: "gate", preprocessing: { size } }] } as any);
    const area = contentArea(photo, borders);
    expect({
      input: createHash("sha256")
        .update(resize(thumbnail, size[0], size[1]).bytes)
        .digest("hex"),
      box: [area.x, area.y, area.x + area.width, area.y + area.height],
      flaw: findFlaw(thumbnail, quality) ?? null,
      colour: hasColour(thumbnail, quality),
    }).toEqual(expected);
  }
  expect(new Set(cases.map(({ expected }: any) => expected.flaw))).toEqual(new Set([null, "tiny", "blank", "blurred"]));
});
