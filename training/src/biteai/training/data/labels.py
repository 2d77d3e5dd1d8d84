"""Labels and patterns as tables with a row for each photo. The row of a photo that has none is zero."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from biteai.shared.inference.verdict import CLEAR, NO_BITES
from biteai.training.data.dataset import Photo

OTHER_SKIN = "other_skin"


def label_indexes(values: Sequence[str], names: list[str]) -> NDArray[np.int64]:
    """Each value's position in `names`, or -1."""
    return np.array([names.index(value) if value in names else -1 for value in values], np.int64)


def own_labels(photos: Sequence[Photo], classes: list[str]) -> NDArray[np.float32]:
    return np.array([[photo.label == label for label in classes] for photo in photos], np.float32)


def soft_labels(photos: Sequence[Photo], classes: list[str]) -> NDArray[np.float32]:
    """A photograph filed under several classes shares its label among them.

    `no_bites` on a photo with a mark is shared with `other_skin`. Left whole, it would teach that spots are nothing.
    """
    votes: dict[str, NDArray[np.float32]] = defaultdict(lambda: np.zeros(len(classes), np.float32))
    for photo in photos:
        marked = photo.label == NO_BITES and photo.pattern not in ("", CLEAR)
        votes[photo.group] += np.isin(classes, [photo.label, OTHER_SKIN] if marked else [photo.label])
    return _shares(np.stack([votes[photo.group] for photo in photos]))


def soft_patterns(photos: Sequence[Photo], patterns: list[str]) -> NDArray[np.float32]:
    return _shares(np.array([[photo.pattern_votes.count(name) for name in patterns] for photo in photos], np.float32))


def _shares(votes: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(votes / votes.sum(axis=1, keepdims=True).clip(min=1))
