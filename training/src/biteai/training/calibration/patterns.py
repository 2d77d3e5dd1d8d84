"""When a pattern is confident."""

from collections.abc import Sequence

import numpy as np

from biteai.shared.inference.verdict import CLEAR, judge_pattern
from biteai.shared.schemas.advice import Pattern
from biteai.shared.schemas.models import PatternCalibration, PatternHead
from biteai.training.calibration.temperature import fit_temperature
from biteai.training.calibration.thresholds import Answer, earned_threshold
from biteai.training.data.sampling import source_weights
from biteai.training.evaluation.metrics import has_mark
from biteai.training.evaluation.observe import Observation

# The threshold is as cautious as leaves this share of validation confident: a margin over the half that is promised.
AIM_CONFIDENT = 0.56
# It then rises until a lower bound reaches this, also for the short runs on sources that they never saw.
AIM_RIGHT = 0.82
LOWEST_THRESHOLD = 0.6
# Half or less of what the model card promises.
MAX_FALSE_ALL_CLEAR, MAX_FALSE_ALL_CLEAR_CROPPED = 0.005, 0.015


def fit_patterns(
    head: PatternHead,
    validation: Sequence[Observation],
    elsewhere: Sequence[Observation],
    cropped: Sequence[Observation],
) -> None:
    """`cropped` is validation again, zoomed in."""
    known = [
        [item for item in seen if item.outputs and item.photo.pattern in head.patterns]
        for seen in (validation, elsewhere)
    ]
    if not all(known):
        return
    pooled = [item for seen in known for item in seen]
    logits = [item.outputs.pattern_logits for item in pooled if item.outputs]
    truth = [head.patterns.index(item.photo.pattern) for item in pooled]
    temperature = fit_temperature(np.array(logits), truth, _weights(pooled))
    head.calibration = calibration = PatternCalibration(temperature=temperature, threshold=1)

    familiar, unseen = (_answers(head, seen) for seen in known)
    useful = np.quantile([answer.probability for answer in familiar], 1 - AIM_CONFIDENT)
    lowest = float(np.clip(useful, LOWEST_THRESHOLD, 0.9))
    calibration.threshold = max(earned_threshold(answers, AIM_RIGHT, lowest) or 1 for answers in (familiar, unseen))

    if CLEAR in head.patterns:
        limits = (
            (validation, MAX_FALSE_ALL_CLEAR),
            (elsewhere, MAX_FALSE_ALL_CLEAR),
            (cropped, MAX_FALSE_ALL_CLEAR_CROPPED),
        )
        needed = [_clear_threshold(head, seen, limit) for seen, limit in limits]
        calibration.least_confidence[CLEAR] = max(calibration.threshold, *needed)


def _answers(head: PatternHead, seen: Sequence[Observation]) -> list[Answer]:
    return [
        Answer(pattern.probabilities[pattern.id], pattern.id == item.photo.pattern, weight, item.photo.source)
        for item, pattern, weight in zip(seen, _judge(head, seen), _weights(seen), strict=True)
    ]


def _clear_threshold(head: PatternHead, seen: Sequence[Observation], limit: float) -> float:
    """What `clear` must reach for at most `limit` of the photos with a mark to get it."""
    patterns = _judge(head, [item for item in seen if has_mark(item.photo)])
    highest = np.quantile([pattern.probabilities[CLEAR] for pattern in patterns] or [0], 1 - limit)
    return float(np.ceil(highest * 100) / 100)


def _judge(head: PatternHead, seen: Sequence[Observation]) -> list[Pattern]:
    tables = (item.outputs.pattern_logits for item in seen if item.outputs)
    return [judge_pattern(logits, head) for logits in tables if logits is not None]


def _weights(seen: Sequence[Observation]) -> list[float]:
    return list(source_weights([item.photo for item in seen], rarity=0).tolist())
