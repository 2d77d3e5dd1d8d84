"""Temperature scaling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax


def fit_temperature(logits: ArrayLike, truth: ArrayLike, weights: Sequence[float] | None = None) -> float:
    """The one that makes the truth, an index for each row, most likely. Without rows it is 1."""
    rows, columns = np.asarray(logits, np.float64), np.asarray(truth, int)
    if not len(columns):
        return 1.0

    def surprise(temperature: float) -> float:
        return -float(np.average(log_softmax(rows / temperature, 1)[np.arange(len(rows)), columns], weights=weights))

    return round(float(min(np.geomspace(0.3, 8, 120), key=surprise)), 3)
