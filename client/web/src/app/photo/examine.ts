/** From a saved photo to its outcome: screened here, then read by the server or, failing that, here. */
import { explainFailure } from "../../api/client";
import { predict } from "../../api/predictions";
import type { Prediction, Settings } from "../../api/types";
import { rasterOf, shrink, toJpeg, trimBorders } from "../../device/canvas";
import { classify } from "../../device/models";
import { screen } from "../../device/screening";
import { prepareKeptUpload } from "../donations/upload";
import type { Outcome, Photo } from "../state/case";
import { dispatch, findCheck, type CheckId } from "../state/cases";
import { loadPhoto } from "../state/photos";
import { country, installId, language } from "../state/preferences";
import { refreshSettings, settings } from "../state/published";

const underWay = new Set<string>();

/** Saves the outcome with the check, whenever it comes. It never changes the screen. */
export async function examine(id: CheckId): Promise<void> {
  const photo = findCheck(id)?.photo;
  if (!photo || photo.outcome || underWay.has(photo.id)) return;
  underWay.add(photo.id);
  const stillWanted = () => findCheck(id)?.photo?.id === photo.id;
  const outcome = await findOutcome(photo, stillWanted).catch((): Outcome => ({}));
  underWay.delete(photo.id);
  dispatch(id, { type: "examined", photoId: photo.id, outcome });
}

async function findOutcome(photo: Photo, stillWanted: () => boolean): Promise<Outcome> {
  let known: Settings;
  try {
    known = settings.value ?? (await refreshSettings());
  } catch (error) {
    return { whyNoServer: explainFailure(error) };
  }
  const image = await createImageBitmap((await loadPhoto(photo.id))!);
  const whole = { x: 0, y: 0, width: image.width, height: image.height };
  const { upload, borders } = known;
  const area = borders ? trimBorders(image, whole, upload.size, borders) : whole;
  const canvas = shrink(image, area, upload.size);

  const refusal = await screen(rasterOf(canvas), known, photo.skipGate);
  if (refusal || !stillWanted()) return { refusal };
  try {
    return outcomeOf(await send(await toJpeg(canvas), photo, known));
  } catch (error) {
    const reading = await classify((side) => rasterOf(shrink(image, area, side)), known).catch(() => undefined);
    return { reading, whyNoServer: explainFailure(error) };
  }
}

async function send(file: Blob, photo: Photo, { store_id: storeId }: Settings): Promise<Prediction> {
  const fields = { attention: true, skip_gate: photo.skipGate, region: country(), language: language.value };
  // Without a receipt, the person could not withdraw it, so the server is told to keep nothing.
  const kept =
    photo.toldKept &&
    storeId &&
    (await prepareKeptUpload(file, photo.id, storeId, { ...fields, told_keep: "all" }).catch(() => undefined));
  return kept ? kept() : predict(file, { ...fields, told_keep: "none" }, installId());
}

function outcomeOf({ status, summary, label, shortlist, probabilities, pattern, attention }: Prediction): Outcome {
  if (!shortlist.length) return { refusal: status === "not_skin" ? status : summary, sent: true };
  const reading = { label: label ?? null, shortlist, probabilities, pattern: pattern ?? null };
  return { reading: { ...reading, attention: attention?.map((row) => row.map((weight) => +weight.toFixed(4))) } };
}
