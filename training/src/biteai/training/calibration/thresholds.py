"""The least probability from which answers are shown to be right often enough."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# One-sided, 95%.
_Z = 1.645


class Answer(NamedTuple):
    probability: float
    right: bool
    weight: float
    source: str


def earned_threshold(answers: Sequence[Answer], aim: float, lowest: float) -> float | None:
    """The lower bound must reach `aim` with each source left out in turn, so that no easy one carries the rest."""
    if not answers:
        return None
    probabilities, right, weights, sources = map(np.array, zip(*answers, strict=True))
    samples = [sources != source for source in set(sources)] if len(set(sources)) > 1 else [sources == sources]
    for threshold in hundredths(lowest, 0.99):
        given = [sample & (probabilities >= threshold) for sample in samples]
        if all(lower_bound(right[rows], weights[rows]) >= aim for rows in given):
            return threshold
    return None


def lower_bound(right: NDArray[np.bool_], weights: NDArray[np.float64]) -> float:
    """Wilson's, for the share that is right, with Kish's effective sample size."""
    if not len(right):
        return 0
    share, count = np.average(right, weights=weights), weights.sum() ** 2 / np.square(weights).sum()
    margin = _Z * np.sqrt(share * (1 - share) / count + (_Z / count / 2) ** 2)
    return float((share + _Z**2 / count / 2 - margin) / (1 + _Z**2 / count))


def hundredths(low: float, high: float) -> list[float]:
    return [step / 100 for step in range(round(low * 100), round(high * 100) + 1)]
