"""Gathers the photos that each model is calibrated on, and saves the result. No test split is ever among them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from biteai.shared.inference.bundle import Bundle, ModelEntry, choose_model
from biteai.shared.inference.model import Model
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.screening import gate_thumbnail, skin_probability
from biteai.shared.inference.verdict import softmax
from biteai.shared.schemas.models import GATE, GATE_CLASSES
from biteai.training.calibration.left_out import load_left_out, rescaled, validation_temperatures
from biteai.training.calibration.patterns import fit_patterns
from biteai.training.calibration.species import fit_species
from biteai.training.data.dataset import FITTED_SPLITS, NOT_SKIN, Dataset, Photo
from biteai.training.evaluation.observe import Observation, observe
from biteai.training.evaluation.perturbations import middle_half
from biteai.training.export.publish import save_entry
from biteai.training.progress import say

MIN_PHOTOGRAPHS_FROM_ELSEWHERE = 50
AIM_STOPPED = 0.98
MIN_NOT_SKIN = 100
LOWEST_SKIN_THRESHOLD = 0.95


def calibrate_models(folder: Path, names: Sequence[str], dataset: Dataset) -> None:
    others = [photo for photo in dataset.split("validation") if photo.label == NOT_SKIN]
    for name in names:
        bundle = Bundle.open(folder)
        if name == GATE:
            entry = bundle.gate
            _calibrate_gate(Model(entry, partial(bundle.verified_path, entry.onnx)), others)
        else:
            pipeline, entry = Pipeline(bundle), choose_model(bundle.classifiers, name)
            _calibrate_skin_head(pipeline.model(name), others)
            _calibrate_classifier(pipeline, entry, dataset)
        save_entry(folder, entry)


def _calibrate_classifier(pipeline: Pipeline, entry: ModelEntry, dataset: Dataset) -> None:
    model, trained = pipeline.model(entry.name), {photo.source for photo in dataset.split(*FITTED_SPLITS)}
    familiar = [photo for photo in dataset.skin("validation") if photo.source in trained]
    unseen = [photo for photo in dataset.skin("validation") if photo.source not in trained]
    # A student stands on the runs of the teacher that it imitates.
    left_out = load_left_out(pipeline.bundle.folder, "teacher" if "teacher" in entry.training else entry.name, dataset)
    if not dataset.patterns and _too_few(unseen, left_out):
        unseen += dataset.skin("outside")
    if _too_few(unseen, left_out):
        needed = f"{MIN_PHOTOGRAPHS_FROM_ELSEWHERE} photos from another source"
        return say(f"{entry.name} is not calibrated, so never confident: that takes {needed}.")
    if any(photo.split == "outside" for photo in unseen):
        say(f"{entry.name}: calibrating on `outside`, for want of another source. Its scores there will be optimistic.")

    validation = observe(pipeline, model, familiar)
    head = entry.pattern_head
    scale = validation_temperatures(validation, entry.classes, head.patterns if head else [])
    elsewhere: list[Observation] = [*rescaled(left_out, scale), *observe(pipeline, model, unseen)]
    if head:
        fit_patterns(head, validation, elsewhere, observe(pipeline, model, familiar + unseen, middle_half))
        say(f"{entry.name}: patterns {head.calibration}")
    fit_species(entry, validation, elsewhere)
    return say(f"{entry.name}: species {entry.calibration}")


def _calibrate_skin_head(model: Model, others: Sequence[Photo]) -> None:
    """So strict that it lets through next to nothing that the gate would have stopped."""
    if "skin_logits" in model.spec.outputs and len(others) >= MIN_NOT_SKIN:
        logits = np.array([model.run(model.load_photo(photo.decode)).skin_logits for photo in others])
        highest = np.quantile(softmax(logits)[:, GATE_CLASSES.index("skin")], 0.99)
        model.spec.skin_threshold = round(max(LOWEST_SKIN_THRESHOLD, float(highest)), 3)
        say(f"{model.spec.name}: skin threshold {model.spec.skin_threshold}")


def _calibrate_gate(gate: Model, others: Sequence[Photo]) -> None:
    """As lenient as the aim allows: turning a real bite away costs more than classifying a wall."""
    if len(others) >= MIN_NOT_SKIN:
        size = gate.spec.preprocessing.size
        probabilities = [skin_probability(gate_thumbnail(photo.load(), size), gate) for photo in others]
        gate.spec.threshold = round(float(np.clip(np.quantile(probabilities, AIM_STOPPED), 0.3, 0.5)), 2)
        say(f"gate: threshold {gate.spec.threshold}")


def _too_few(unseen: Sequence[Photo], left_out: Sequence[Observation]) -> bool:
    groups = {photo.group for photo in unseen} | {item.photo.group for item in left_out}
    return len(groups) < MIN_PHOTOGRAPHS_FROM_ELSEWHERE
