"""From an export and a bundle to a new, complete bundle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle, ModelEntry
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.schemas.models import ModelFile
from biteai.training.calibration.temperature import fit_temperature
from biteai.training.compression.quantize import round_again
from biteai.training.data.dataset import Photo, fingerprint, write_rows
from biteai.training.data.labels import label_indexes
from biteai.training.export.lite_file import export_lite
from biteai.training.export.onnx_file import export_onnx
from biteai.training.export.publish import copy_model, save_entry
from biteai.training.export.replay import ReplayStatistics
from biteai.training.export.restore import is_restorable, restore_network
from biteai.training.finetuning.donations import (
    MIN_OF_A_KIND,
    beats_shuffling,
    folds_of,
    is_varied,
    read_donations,
    split_donations,
)
from biteai.training.finetuning.heads import Examples, fit_heads
from biteai.training.models.attention import AttentionNet
from biteai.training.progress import say

HELD_OUT_LIST = "held-out.csv"
MIN_TO_CALIBRATE = 100
_FOLDS = 3
_SHARED_DONORS = "There are too few donors to keep apart, so the held-out photos may flatter the new model."


@dataclass(frozen=True)
class Head:
    kind: str
    names: list[str]
    # For each photo, an index into `names`, or -1.
    truth: Tensor


def finetune(export: Path, base: Bundle, out: Path, seed: int = 0) -> tuple[list[Photo], list[str]]:
    """Returns the held-out photos, and what a reader of the comparison should know about them."""
    tunable = [entry for entry in base.classifiers if is_restorable(entry)]
    if not tunable:
        raise SetupError(f"The bundle in {base.folder} has no replay statistics, so it cannot be fine-tuned.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SetupError(f"{out} is not an empty folder. Choose another --out, so that no bundle is lost.")
    photos, by_donor = split_donations(read_donations(export, tunable[0]))
    learned = _heads_to_learn(photos, base, tunable[0])
    training, held_out = ([photo for photo in photos if photo.split == split] for split in ("train", "test"))
    notes = [] if by_donor else [_SHARED_DONORS]
    say(" ".join([f"Learning from {len(training)} photos, and holding out {len(held_out)}.", *notes]))

    out.mkdir(parents=True, exist_ok=True)
    folds = torch.from_numpy(folds_of(training, by_donor, _FOLDS))
    tuned = [_tune(base, entry, training, folds, learned, out, seed) for entry in tunable]
    # The manifest comes last, so that a run that was stopped leaves nothing to serve.
    for entry in tuned:
        save_entry(out, entry)
    for entry in base.manifest.models:
        if entry not in tunable:
            copy_model(base, entry, out)
    write_rows(held_out, out / HELD_OUT_LIST)
    return held_out, notes


def _heads_of(photos: Sequence[Photo], entry: ModelEntry) -> dict[str, Head]:
    def head(kind: str, names: list[str], values: list[str]) -> Head:
        return Head(kind, names, torch.from_numpy(label_indexes(values, names)))

    heads = {"logits": head("label", entry.classes, [photo.label for photo in photos])}
    if entry.pattern_head:
        heads["pattern_logits"] = head("pattern", entry.pattern_head.patterns, [photo.pattern for photo in photos])
    return heads


def _heads_to_learn(photos: Sequence[Photo], base: Bundle, entry: ModelEntry) -> list[str]:
    model, learned = Pipeline(base).model(entry.name), []
    outputs = [model.run(model.load_photo(photo.decode)) for photo in photos]
    for output, head in _heads_of(photos, entry).items():
        known = head.truth >= 0
        if not is_varied([head.names[index] for index in head.truth[known]]):
            say(f"No {head.kind} is learned: that takes two kinds with {MIN_OF_A_KIND} photos each.")
            continue
        logits = torch.from_numpy(np.array([getattr(one, output) for one in outputs]))[known]
        if not beats_shuffling(logits.log_softmax(1).numpy(), head.truth[known].numpy()):
            raise SetupError(
                f"The export's {head.kind}s fit the photos no better than if they were shuffled, as far as the present "
                "model can tell. Check that its rows and photos belong together, or review more photos."
            )
        learned.append(output)
    if not learned:
        raise SetupError("Too few kinds of photo to learn from. Review photos of other labels or patterns.")
    return learned


def _tune(
    base: Bundle, entry: ModelEntry, photos: list[Photo], folds: Tensor, learned: list[str], out: Path, seed: int
) -> ModelEntry:
    old, replay = restore_network(base, entry), ReplayStatistics.load(base, entry)
    examples = Examples.of(photos, old, entry, learned)
    tuned = entry.model_copy(deep=True, update={"scores": {}})
    _recalibrate(tuned, _heads_of(photos, entry), cache(lambda: _out_of_fold(old, examples, replay, folds, seed)))

    network, size = fit_heads(old, examples, replay, seed), entry.preprocessing.size[0]
    round_again(network.heads())
    exporters = {"onnx": export_onnx, "ptl": export_lite}
    tuned.files = [ModelFile.of(exporters[file.format](network, size, out / file.name)) for file in entry.files]
    tuned.version = tuned.onnx.sha256[:12]
    replay = replay.joined(ReplayStatistics.of(photos, examples.descriptors[:, 0]))
    tuned.replay = replay.save(out / f"{entry.name}-replay.npz")
    tuned.training["finetuned"] = {"from": entry.version, "photos": len(photos), "fingerprint": fingerprint(photos)}
    say(f"{entry.name} {tuned.version} is in {out}")
    return tuned


def _out_of_fold(
    old: AttentionNet, examples: Examples, replay: ReplayStatistics, folds: Tensor, seed: int
) -> dict[str, Tensor]:
    """Each photo's logits from heads that were fitted without it."""
    plain = examples.descriptors[:, 0]
    with torch.no_grad():
        logits = old.classify(plain)
    for held in (folds == fold for fold in folds.unique()):
        if not held.all():
            for output, values in fit_heads(old, examples.where(~held), replay, seed).classify(plain[held]).items():
                logits[output][held] = values.detach()
    return logits


def _recalibrate(entry: ModelEntry, heads: dict[str, Head], out_of_fold: Callable[[], dict[str, Tensor]]) -> None:
    """Only ever less sure than before: the old thresholds were earned on many sources, and donations are one."""
    calibrations = {
        "logits": entry.calibration,
        "pattern_logits": entry.pattern_head and entry.pattern_head.calibration,
    }
    for output, head in heads.items():
        known, calibration = head.truth >= 0, calibrations[output]
        if calibration and known.sum() >= MIN_TO_CALIBRATE:
            fitted = fit_temperature(out_of_fold()[output][known].numpy(), head.truth[known].numpy())
            calibration.temperature = max(calibration.temperature, fitted)
        elif calibration:
            say(
                f"{entry.name}: too few {head.kind}s to calibrate from ({int(known.sum())} of {MIN_TO_CALIBRATE}), "
                f"so the old calibration stays."
            )
