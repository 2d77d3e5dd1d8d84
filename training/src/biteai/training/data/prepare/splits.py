"""The BiteAI paper's seeded split (section 4.1.2), under each of the protocols."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biteai.training.data.dataset import FITTED_SPLITS, TWIN, Photo

VALIDATION_SHARE = 0.2
# The paper scores 640 photos of its 4,000, for validation and for the test alike.
POOLED_SHARE = 0.16


def set_twins_aside(photos: Sequence[Photo]) -> list[Photo]:
    """A photograph stays in the most protected split that it is filed under. Its other files become `twin`."""

    def rank(photo: Photo) -> int:
        return 0 if photo.split in FITTED_SPLITS else {"validation": 1, "outside": 2}.get(photo.split, 3)

    highest: dict[str, int] = defaultdict(int)
    for photo in photos:
        highest[photo.group] = max(highest[photo.group], rank(photo))
    return [replace(photo, split=TWIN) if rank(photo) < highest[photo.group] else photo for photo in photos]


def ungroup(photos: Sequence[Photo]) -> list[Photo]:
    return [replace(photo, group=f"f{position}") for position, photo in enumerate(photos)]


def hold_out(photos: Sequence[Photo], split: str, share: float, seed: int, also: str = "") -> list[Photo]:
    """Moves whole groups from `train` to `split`, up to `share` of each class's files in `train` and `also`."""
    groups: dict[str, list[Photo]] = defaultdict(list)
    room: dict[str, float] = defaultdict(float)
    for photo in photos:
        if photo.split in FITTED_SPLITS:
            groups[photo.group].append(photo)
        if photo.split in ("train", also):
            room[photo.label] += share
    room = {label: math.floor(count + 1e-6) for label, count in room.items()}
    held = set()
    for group in np.random.default_rng(seed).permutation(list(groups)).tolist():
        labels = [photo.label for photo in groups[group]]
        if all(room.get(label, 0) >= labels.count(label) for label in labels):
            held.add(group)
            for label in labels:
                room[label] -= 1
    return [replace(photo, split=split) if photo.group in held else photo for photo in photos]
