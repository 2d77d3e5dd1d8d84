/** From a framed photo to a check: screened here, then classified by the server or, failing that, here. */
import { Refused } from "../api/client";
import { predict } from "../api/predictions";
import type { Settings } from "../api/types";
import { rasterOf, shrink, toJpeg, trimBorders } from "../device/canvas";
import { classify } from "../device/models";
import type { Area } from "../device/raster";
import { screen } from "../device/screening";
import { summarize } from "../device/verdict";
import { installId, randomId, recall, save, type Check } from "./saved";

export interface Gift {
  suggested_label: string;
  how_known: string;
}

export interface Framed {
  /** A crop, or the whole file if the browser cannot open it. */
  source: { image: HTMLImageElement; area: Area } | Blob;
  gift?: Gift;
  skipGate: boolean;
}

export class PhotoRefused extends Error {
  constructor(
    message: string,
    readonly canInsist = false,
  ) {
    super(message);
  }
}

export async function examine(framed: Framed, settings: Settings): Promise<Check> {
  const check: Check = { id: randomId(), time: Date.now(), answers: {} };
  const { source } = framed;
  if (source instanceof Blob) return keep({ ...check, ...(await send(source, framed, check.id)) });

  const area = trimBorders(source.image, source.area, settings.upload.size, settings.borders!);
  const canvas = shrink(source.image, area, settings.upload.size);
  const refusal = await screen(rasterOf(canvas), settings, framed.skipGate);
  if (refusal) throw new PhotoRefused(`${settings.texts[refusal]} Nothing was sent.`, refusal === "not_skin");

  check.photo = await toJpeg(canvas);
  const upload = framed.gift ? await toJpeg(shrink(source.image, area, settings.upload.contribute_size)) : check.photo;
  try {
    return await keep({ ...check, ...(await send(upload, framed, check.id)) });
  } catch (error) {
    // A fault of the photo is the person's to mend. Any other, a missing API key too, leaves it to the device.
    if (error instanceof PhotoRefused || (error instanceof Refused && [413, 415, 422].includes(error.status)))
      throw error;
    const reading = await classify(rasterOf(canvas), settings).catch(() => Promise.reject(error));
    const note = framed.gift && "The photo was not donated, because the server could not be reached.";
    return keep({
      ...check,
      reading: { ...reading, summary: summarize(reading, settings), caveat: settings.texts.caveat },
      onDevice: true,
      note,
    });
  }
}

export const describeFailure = (error: unknown): string =>
  error instanceof PhotoRefused || error instanceof Refused
    ? error.message
    : "The server cannot be reached. Check your connection and try again.";

async function send(file: Blob, { gift, skipGate }: Framed, key: string): Promise<Partial<Check>> {
  const fields = { attention: true, skip_gate: skipGate, region: recall("region"), contribute: !!gift, ...gift };
  const headers = { "X-Install-Id": installId(), "Idempotency-Key": key };
  const post = () => predict(file, fields, headers);
  // If only the reply was lost, a second try recovers the token that can withdraw the donation.
  const prediction = await post().catch((error) =>
    gift && !(error instanceof Refused) ? post() : Promise.reject(error),
  );

  // A kept photo always leaves a check behind, to withdraw it with.
  if (!prediction.shortlist.length && !prediction.stored) {
    throw new PhotoRefused(prediction.summary, prediction.status === "not_skin");
  }
  const { summary, caveat, label, shortlist, probabilities, attention, advice, stored } = prediction;
  const kept = "The server kept this photo. You can withdraw it in History.";
  return {
    reading: { summary, caveat, label, shortlist, probabilities, attention },
    advice,
    donation: stored ? { predictionId: prediction.id, token: prediction.delete_token! } : undefined,
    note: stored ? kept : gift && "The photo was not donated: the server is not keeping photos just now.",
  };
}

async function keep(check: Check): Promise<Check> {
  try {
    await save(check);
    return check;
  } catch {
    const { predictionId, token } = check.donation ?? {};
    const key = token ? ` To have the photo erased, give the operator this: ${predictionId} ${token}` : "";
    return { ...check, note: `This browser would not save the check to History.${key}` };
  }
}
