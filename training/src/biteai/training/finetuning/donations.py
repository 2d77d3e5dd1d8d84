"""An export's photos: what can be learned from them, and which to hold out."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from biteai.shared.errors import SetupError
from biteai.shared.schemas.models import ModelSpec
from biteai.training.data.dataset import NOT_SKIN, Photo, read_rows
from biteai.training.progress import say

MIN_PHOTOGRAPHS = 60
MIN_OF_A_KIND = 10
HELD_OUT_SHARE = 0.25
_PERMUTATIONS, _MAX_P_VALUE = 5000, 0.001


def read_donations(export: Path, model: ModelSpec) -> list[Photo]:
    """Labels and patterns that the bundle does not know are set aside."""
    listed = read_rows(export / "photos.csv" if export.is_dir() else export)
    labels, patterns = {*model.classes, NOT_SKIN}, set(model.pattern_head.patterns if model.pattern_head else ())
    named = {name for photo in listed for name in (photo.label, *photo.pattern_votes)}
    if unknown := named - labels - patterns - {""}:
        say(f"The bundle does not know {', '.join(sorted(unknown))}, and fine-tuning adds no class. They are ignored.")
    photos = [
        replace(
            photo,
            label=photo.label if photo.label in labels else "",
            pattern_votes=tuple(vote for vote in photo.pattern_votes if vote in patterns),
        )
        for photo in listed
    ]
    photos = [photo for photo in photos if photo.label or photo.pattern_votes]
    if (count := len({photo.group for photo in photos})) < MIN_PHOTOGRAPHS:
        raise SetupError(
            f"Too few photos to learn from: {export} has {count} photographs, and it takes {MIN_PHOTOGRAPHS}."
        )
    return photos


def is_varied(values: Sequence[str]) -> bool:
    """One kind alone would only teach the model to give that answer more."""
    return sum(count >= MIN_OF_A_KIND for value, count in Counter(values).items() if value not in ("", NOT_SKIN)) >= 2


def beats_shuffling(log_probabilities: NDArray[np.float32], truth: NDArray[np.int64]) -> bool:
    """A permutation test: whether the model finds these labels likelier than the same labels dealt at random."""
    rows, random = np.arange(len(truth)), np.random.default_rng(0)
    shuffled = [log_probabilities[rows, random.permutation(truth)].mean() for _ in range(_PERMUTATIONS)]
    return bool(np.mean(np.array(shuffled) >= log_probabilities[rows, truth].mean()) <= _MAX_P_VALUE)


def split_donations(photos: Sequence[Photo]) -> tuple[list[Photo], bool]:
    """Each as `train` or `test`, and whether donors were kept apart as well as repeat groups."""
    count = round(1 / HELD_OUT_SHARE)
    held_out = folds_of(photos, by_donor=True, count=count) == 0
    by_donor = bool(HELD_OUT_SHARE / 2 <= held_out.mean() <= 1.6 * HELD_OUT_SHARE)
    if not by_donor:
        held_out = folds_of(photos, by_donor=False, count=count) == 0
    return [replace(p, split="test" if held else "train") for p, held in zip(photos, held_out, strict=True)], by_donor


def folds_of(photos: Sequence[Photo], by_donor: bool, count: int) -> NDArray[np.int64]:
    return _deal(_units(photos, by_donor), count)


def _units(photos: Sequence[Photo], by_donor: bool) -> list[str]:
    """Photos that must stay together share a name."""
    together = DisjointSet(photo.group for photo in photos)
    first_group: dict[str, str] = {}
    for photo in photos:
        if by_donor and photo.donor:
            together.merge(photo.group, first_group.setdefault(photo.donor, photo.group))
    return [together[photo.group] for photo in photos]


def _deal(units: list[str], folds: int) -> NDArray[np.int64]:
    """The largest units first, each to the fold that has the fewest photos so far. Ties go to the last."""
    sizes, totals, fold_of = Counter(units), np.zeros(folds), {}
    for unit in sorted(sizes, key=lambda unit: (-sizes[unit], zlib.crc32(unit.encode()))):
        fold_of[unit] = len(totals) - 1 - int(totals[::-1].argmin())
        totals[fold_of[unit]] += sizes[unit]
    return np.array([fold_of[unit] for unit in units])
