"""Intervals that resample photographs, so that copies of one do not narrow them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel

from biteai.training.data.dataset import Photo

_RESAMPLES = 2000


class Figure(BaseModel):
    """With its 95% interval, bootstrapped by group. `of` counts the photos that it is a share or mean of."""

    value: float
    low: float
    high: float
    of: int


class Bootstrap:
    def __init__(self, photos: Sequence[Photo]) -> None:
        groups, self._group_of = np.unique([photo.group for photo in photos], return_inverse=True)
        draws = np.random.default_rng(0).multinomial(len(groups), np.full(len(groups), 1 / len(groups)), _RESAMPLES)
        # The first row is the sample itself.
        self._counts = np.vstack([np.ones(len(groups)), draws])
        self._labels = np.array([photo.label for photo in photos])

    def mean(self, values: ArrayLike, among: ArrayLike = True) -> Figure | None:
        chosen = np.broadcast_to(np.asarray(among, dtype=bool), self._labels.shape)
        return _figure(self._means(values, chosen), int(chosen.sum())) if chosen.any() else None

    def mean_per_class(self, values: ArrayLike) -> Figure:
        means = [self._means(values, self._labels == label) for label in np.unique(self._labels)]
        return _figure(np.nanmean(means, axis=0), len(self._labels))

    def gap(self, values: ArrayLike, first: NDArray[np.bool_], second: NDArray[np.bool_]) -> Figure | None:
        """The mean among `first` less the mean among `second`."""
        if not (first.any() and second.any()):
            return None
        return _figure(self._means(values, first) - self._means(values, second), int((first | second).sum()))

    def _means(self, values: ArrayLike, among: NDArray[np.bool_]) -> NDArray[np.float64]:
        totals, sizes = (
            self._counts @ np.bincount(self._group_of, column) for column in (among * np.asarray(values), among)
        )
        return np.asarray(totals / np.where(sizes > 0, sizes, np.nan))


def _figure(estimates: NDArray[np.float64], count: int) -> Figure:
    low, high = np.nanpercentile(estimates[1:], [2.5, 97.5])
    return Figure(value=round(estimates[0], 4), low=round(low, 4), high=round(high, 4), of=count)
