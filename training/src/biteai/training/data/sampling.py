"""How much each photo counts in training. Weights have a mean of 1, and copies of a photograph count once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from biteai.training.data.dataset import NOT_SKIN, Photo


def class_weights(photos: Sequence[Photo]) -> NDArray[np.float32]:
    """Classes count about equally, and unlabelled photos like typical labelled ones.

    A rare class is lifted only to half the typical one: more would teach its few photos by heart.
    """
    shares, labels = _copy_shares(photos), [photo.label for photo in photos]
    sizes = _sizes(labels, shares)
    typical = np.median(list({label: size for label, size in zip(labels, sizes, strict=True) if label}.values()))
    return _normalized(shares / np.where(np.array(labels) == "", typical, sizes.clip(min=typical / 2)))


def source_weights(photos: Sequence[Photo], not_skin_share: float = 0, rarity: float = 0.25) -> NDArray[np.float32]:
    """What one source has of one class counts by the root of its size, and `rarity` lifts the rare patterns.

    Clinical photos outnumber those of bites, and counted one for one would teach that a clinic means `other`.
    """
    shares = _copy_shares(photos)
    weights = shares / _sizes([(photo.source, photo.label) for photo in photos], shares) ** 0.5
    patterns = np.array([photo.pattern for photo in photos])
    not_skin = np.array([photo.label == NOT_SKIN for photo in photos])
    sizes = _sizes(patterns.tolist(), shares)
    weights /= np.where(patterns == "", np.median(sizes[~not_skin]), sizes) ** rarity
    if not_skin.any():
        weights[not_skin] *= not_skin_share / (1 - not_skin_share) * weights[~not_skin].sum() / weights[not_skin].sum()
    return _normalized(weights)


def _copy_shares(photos: Sequence[Photo]) -> NDArray[np.float64]:
    copies = Counter(photo.group for photo in photos)
    return np.array([1 / copies[photo.group] for photo in photos])


def _sizes(keys: Sequence[Hashable], shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each photo, how many photographs have its key."""
    totals: dict[Hashable, float] = defaultdict(float)
    for key, share in zip(keys, shares, strict=True):
        totals[key] += share
    return np.array([totals[key] for key in keys])


def _normalized(weights: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.asarray(weights / weights.mean(), dtype=np.float32)
