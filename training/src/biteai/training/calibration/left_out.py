"""A model's outputs for sources that it did not train on. A user's photo always comes from such a source."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from biteai.shared.files import atomic_write
from biteai.shared.inference.verdict import Outputs
from biteai.training.calibration.temperature import fit_temperature
from biteai.training.data.dataset import FITTED_SPLITS, Dataset
from biteai.training.evaluation.observe import Observation

# A source with more of some class than this cannot be left out: the class would not be learned.
_INDISPENSABLE_SHARE = 0.6
Temperatures = Mapping[str, float]


def source_folds(dataset: Dataset, folds: int) -> list[list[str]]:
    """The sources that each of at most `folds` runs leaves out."""
    photos = dataset.originals().skin(*FITTED_SPLITS)
    sizes = Counter(photo.label for photo in photos)
    cells = Counter((photo.label, photo.source) for photo in photos if photo.label)
    needed = {source for (label, source), count in cells.items() if count > _INDISPENSABLE_SHARE * sizes[label]}
    sources = [source for source, _ in Counter(photo.source for photo in photos).most_common() if source not in needed]
    # A lone source cannot be left out either.
    return [sources[fold::folds] for fold in range(min(folds, len(sources)))] if needed or len(sources) > 1 else []


def validation_temperatures(seen: Sequence[Observation], classes: list[str], patterns: list[str]) -> Temperatures:
    def fit(output: str, truth: str, names: list[str]) -> float:
        known = [item for item in seen if item.outputs and getattr(item.photo, truth) in names]
        logits = [getattr(item.outputs, output) for item in known]
        return fit_temperature(logits, [names.index(getattr(item.photo, truth)) for item in known])

    return {"logits": fit("logits", "label", classes), "pattern_logits": fit("pattern_logits", "pattern", patterns)}


def rescaled(seen: Sequence[Observation], factors: Mapping[str, float]) -> list[Observation]:
    def scale(outputs: Outputs) -> Outputs:
        patterns = None if outputs.pattern_logits is None else outputs.pattern_logits * factors["pattern_logits"]
        return Outputs(outputs.logits * factors["logits"], pattern_logits=patterns)

    return [Observation(item.photo, scale(item.outputs)) for item in seen if item.outputs]


def on_common_scale(
    unseen: Sequence[Observation], familiar: Sequence[Observation], dataset: Dataset
) -> list[Observation]:
    """One run's left-out answers, divided by its own validation temperatures so that runs can be pooled."""
    temperatures = validation_temperatures(familiar, dataset.classes, dataset.patterns)
    return rescaled(unseen, {output: 1 / value for output, value in temperatures.items()})


def save_left_out(folder: Path, name: str, seen: Sequence[Observation]) -> None:
    """They come from `on_common_scale`."""
    answered = [(item.photo, item.outputs) for item in seen if item.outputs]
    with atomic_write(_path(folder, name)) as file:
        np.savez(
            file,
            digests=[photo.digest for photo, _ in answered],
            logits=[outputs.logits for _, outputs in answered],
            pattern_logits=[
                [] if outputs.pattern_logits is None else outputs.pattern_logits for _, outputs in answered
            ],
        )


def load_left_out(folder: Path, name: str, dataset: Dataset) -> list[Observation]:
    if not _path(folder, name).exists():
        return []
    photos = {photo.digest: photo for photo in dataset.skin(*FITTED_SPLITS)}
    with np.load(_path(folder, name)) as saved:
        rows = zip(saved["digests"], saved["logits"], saved["pattern_logits"], strict=True)
        return [
            Observation(photos[digest], Outputs(logits, pattern_logits=patterns if len(patterns) else None))
            for digest, logits, patterns in rows
            if digest in photos
        ]


def _path(folder: Path, name: str) -> Path:
    return folder / f"left-out-{name}.npz"
