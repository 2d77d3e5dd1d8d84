import type { ServedModel, Settings } from "../api";

export function softmax(logits: number[]): number[] {
  const weights = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

/** The verdict of `verdict.py`. Both must pass `tests/vectors/verdicts.json`. */
export function judge(logits: number[], model: ServedModel, settings: Settings) {
  const { calibration } = model;
  const scaled = softmax(logits.map((logit) => logit / (calibration?.temperature ?? 1)));
  const ranked = model.classes.map((id, index) => [id, scaled[index]] as const).sort((a, b) => b[1] - a[1]);
  const probabilities = Object.fromEntries(ranked);

  const shortlist: string[] = [];
  let mass = 0;
  for (const [id, probability] of ranked.slice(0, settings.max_shortlist)) {
    shortlist.push(id);
    mass += probability;
    if (calibration && mass >= calibration.shortlist_mass) break;
  }

  const [best, confidence] = ranked[0];
  const confident =
    calibration &&
    confidence >= Math.max(model.threshold, calibration.least_confidence[best] ?? 0) &&
    !calibration.never_confident.includes(best) &&
    (calibration.serious.includes(best) ||
      calibration.serious.reduce((sum, id) => sum + probabilities[id], 0) <= calibration.max_serious);

  const about = (id: string) => settings.classes.find((known) => known.id === id)!;
  const phrases = shortlist.map((id) => about(id).phrase);
  const listed = [phrases.slice(0, -1).join(", "), phrases.at(-1)].filter(Boolean).join(" or ");
  const summary = confident ? about(best).summary : settings.texts.uncertain.replace("{shortlist}", () => listed);
  return { label: confident ? best : null, shortlist, probabilities, summary };
}
