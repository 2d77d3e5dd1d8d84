/** `inference/verdict.py`. Both must pass `tests/vectors/verdicts.json`. */
import type { Pattern, PatternHead, ServedModel, Settings } from "../api/types";

const CLEAR = "clear";
const NO_BITES = "no_bites";

export interface Outputs {
  logits: number[];
  attention?: number[][];
  patternLogits?: number[];
}

export interface Verdict {
  label: string | null;
  shortlist: string[];
  probabilities: Record<string, number>;
  pattern: Pattern | null;
}

export function softmax(logits: number[]): number[] {
  const weights = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

function rank(names: string[], logits: number[], temperature = 1) {
  const probabilities = softmax(logits.map((logit) => logit / temperature));
  return names.map((id, index) => [id, probabilities[index]] as const).sort((a, b) => b[1] - a[1]);
}

export function judge({ logits, patternLogits }: Outputs, model: ServedModel, settings: Settings): Verdict {
  const { calibration, pattern_head: head } = model;
  const pattern = head && patternLogits ? judgePattern(patternLogits, head, settings) : null;
  const ranked = rank(model.classes, logits, calibration?.temperature);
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
      calibration.serious.reduce((sum, id) => sum + probabilities[id], 0) <= calibration.max_serious) &&
    // No cause is named for a mark that was not seen.
    pattern?.id !== CLEAR;
  return { label: confident ? best : null, shortlist, probabilities, pattern };
}

function judgePattern(logits: number[], { patterns, calibration }: PatternHead, settings: Settings): Pattern {
  const ranked = rank(patterns, logits, calibration?.temperature);
  const [id, probability] = ranked[0];
  return {
    id,
    name: settings.patterns.find((known) => known.id === id)?.name ?? id,
    confident: !!calibration && probability >= Math.max(calibration.threshold, calibration.least_confidence[id] ?? 0),
    probabilities: Object.fromEntries(ranked),
  };
}

/** The part of the rulebook that a summary is made from. */
export interface Wording {
  classes: Record<string, { phrase: string; summary: string }>;
  patterns: Record<string, { summary: string; unsure_summary: string }>;
  uncertain_summary: string;
  causes_summary: string;
  or_word: string;
}

/** What is visible, then what may have caused it. A class or pattern that the wording lacks is named by its id. */
export function summarize({ label, shortlist, pattern }: Verdict, wording: Wording): string {
  const words = (id: string) => id.replaceAll("_", " ");
  const causes = (ids: string[], template: string) => {
    if (label) return wording.classes[label]?.summary ?? `Probably ${words(label)}.`;
    const phrases = ids.map((id) => wording.classes[id]?.phrase ?? words(id));
    const listed = [phrases.slice(0, -1).join(", "), phrases.at(-1)].filter(Boolean).join(` ${wording.or_word} `);
    return template.replace("{shortlist}", () => listed);
  };
  if (!pattern) return causes(shortlist, wording.uncertain_summary);
  const about = wording.patterns[pattern.id] ?? {
    summary: `${pattern.name}.`,
    unsure_summary: `Perhaps ${words(pattern.id)}.`,
  };
  const seen = pattern.confident ? about.summary : about.unsure_summary;
  const biters = shortlist.filter((id) => id !== NO_BITES);
  return pattern.id === CLEAR || !biters.length ? seen : `${seen} ${causes(biters, wording.causes_summary)}`;
}
