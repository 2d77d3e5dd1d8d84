"""From logits to a label that is earned, or to an honest shortlist."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biteai.shared.schemas.models import ModelSpec

MAX_SHORTLIST = 4


class Verdict(NamedTuple):
    label: str | None
    shortlist: list[str]
    probabilities: dict[str, float]


def softmax(logits: ArrayLike) -> NDArray[np.float64]:
    scores = np.asarray(logits, dtype=np.float64)
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def judge(logits: ArrayLike, model: ModelSpec, min_confidence: float = 0) -> Verdict:
    calibration = model.calibration
    scaled = softmax(np.asarray(logits, dtype=np.float64) / (calibration.temperature if calibration else 1))
    probabilities = dict(sorted(zip(model.classes, scaled.tolist(), strict=True), key=lambda item: -item[1]))
    ranked = list(probabilities)
    if calibration is None:
        return Verdict(None, ranked[:MAX_SHORTLIST], probabilities)

    best = ranked[0]
    confident = (
        probabilities[best] >= max(model.threshold, min_confidence, calibration.least_confidence.get(best, 0))
        and best not in calibration.never_confident
        and (
            best in calibration.serious
            or sum(probabilities[label] for label in calibration.serious) <= calibration.max_serious
        )
    )
    length = int(np.searchsorted(np.cumsum(list(probabilities.values())), calibration.shortlist_mass)) + 1
    return Verdict(best if confident else None, ranked[: min(length, MAX_SHORTLIST)], probabilities)
