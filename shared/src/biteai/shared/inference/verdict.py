"""From logits to a pattern, and to a label that is earned or an honest shortlist."""

from bisect import bisect_left
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rulebook import Rulebook
from biteai.shared.schemas.advice import Pattern
from biteai.shared.schemas.models import ModelSpec, PatternHead

MAX_SHORTLIST = 4
CLEAR = "clear"
NO_BITES = "no_bites"


class Outputs(NamedTuple):
    """What one pass of a model gives for one photo."""

    logits: NDArray[np.float32]
    attention: NDArray[np.float32] | None = None
    pattern_logits: NDArray[np.float32] | None = None
    skin_logits: NDArray[np.float32] | None = None


class Verdict(NamedTuple):
    label: str | None
    shortlist: list[str]
    probabilities: dict[str, float]
    pattern: Pattern | None = None


def softmax(logits: ArrayLike) -> NDArray[np.float64]:
    scores = np.asarray(logits, dtype=np.float64)
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def judge(outputs: Outputs, model: ModelSpec, min_confidence: float = 0, language: str | None = None) -> Verdict:
    calibration, head, logits = model.calibration, model.pattern_head, outputs.pattern_logits
    pattern = None if head is None or logits is None else judge_pattern(logits, head, language)
    probabilities = _ranked(model.classes, outputs.logits, calibration.temperature if calibration else 1)
    ranked = list(probabilities)
    if calibration is None:
        return Verdict(None, ranked[:MAX_SHORTLIST], probabilities, pattern)

    best = ranked[0]
    confident = (
        probabilities[best] >= max(model.threshold, min_confidence, calibration.least_confidence.get(best, 0))
        and best not in calibration.never_confident
        and (
            best in calibration.serious
            or sum(probabilities[label] for label in calibration.serious) <= calibration.max_serious
        )
        # No cause is named for a mark that was not seen.
        and not (pattern and pattern.id == CLEAR)
    )
    length = bisect_left(list(accumulate(probabilities.values())), calibration.shortlist_mass) + 1
    return Verdict(best if confident else None, ranked[: min(length, MAX_SHORTLIST)], probabilities, pattern)


def judge_pattern(logits: ArrayLike, head: PatternHead, language: str | None = None) -> Pattern:
    calibration = head.calibration
    probabilities = _ranked(head.patterns, logits, calibration.temperature if calibration else 1)
    best, probability = next(iter(probabilities.items()))
    confident = calibration is not None and probability >= max(
        calibration.threshold, calibration.least_confidence.get(best, 0)
    )
    name = load_guidance(language).pattern_info(best).name
    return Pattern(id=best, name=name, confident=confident, probabilities=probabilities)


def summarize(verdict: Verdict, language: str | None = None) -> str:
    """What is visible, then what may have caused it."""
    guidance, pattern = load_guidance(language), verdict.pattern
    if pattern is None:
        return _causes(guidance, verdict.label, verdict.shortlist, guidance.uncertain_summary)
    about = guidance.pattern_info(pattern.id)
    seen = about.summary if pattern.confident else about.unsure_summary
    causes = [label for label in verdict.shortlist if label != NO_BITES]
    if pattern.id == CLEAR or not causes:
        return seen
    return f"{seen} {_causes(guidance, verdict.label, causes, guidance.causes_summary)}"


def _causes(guidance: Rulebook, label: str | None, shortlist: list[str], template: str) -> str:
    if label:
        return guidance.guide(label).summary
    *others, last = (guidance.guide(cause).phrase for cause in shortlist)
    return template.replace("{shortlist}", f"{', '.join(others)} {guidance.or_word} {last}" if others else last)


def _ranked(names: list[str], logits: ArrayLike, temperature: float) -> dict[str, float]:
    probabilities = softmax(np.asarray(logits, dtype=np.float64) / temperature).tolist()
    return dict(sorted(zip(names, probabilities, strict=True), key=lambda item: -item[1]))
