"""Fits what makes a verdict keep its word, on photos that the model never trained on.

One temperature, one threshold and one shortlist mass serve all classes. `outside` is mostly three classes
and users' photos are not, so nothing is fitted per class.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from pydantic import JsonValue
from sklearn.model_selection import GroupKFold

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.inference.bundle import Bundle, ModelEntry
from biteai.shared.inference.model import Model
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.screening import gate_thumbnail, skin_probability
from biteai.shared.inference.verdict import Verdict, softmax
from biteai.shared.schemas.models import GATE, Calibration
from biteai.training.data import NOT_SKIN, Dataset
from biteai.training.evaluation.evaluate import OUT_OF_FOLD
from biteai.training.evaluation.metrics import score
from biteai.training.evaluation.observe import Observation, observe
from biteai.training.progress import say
from biteai.training.publish import save_entry

MIN_OUTSIDE_PHOTOGRAPHS = 50
MIN_PHOTOGRAPHS_OF_A_CLASS = 30
# Each aim leaves a margin over what docs/model-card.md promises.
AIM_EXPECTED = 0.82
AIM_RIGHT = 0.85
AIM_CONFIDENT = {"outside": 0.13, "validation": 0.31}
AIM_SHORTLISTED = {"outside": 0.87, "validation": 0.94}
MIN_CONFIDENT_PHOTOS = 8
MAX_SERIOUS = 0.1
AIM_STOPPED = 0.99


def calibrate_models(folder: Path, names: Sequence[str], dataset: Dataset) -> None:
    for name in names:
        if name == GATE:
            _calibrate_gate(Bundle.open(folder), dataset)
        else:
            _calibrate_classifier(Bundle.open(folder), name, dataset)


def _calibrate_classifier(bundle: Bundle, name: str, dataset: Dataset) -> None:
    pipeline = Pipeline(bundle)
    model, entry = pipeline.model(name), next(entry for entry in bundle.classifiers if entry.name == name)
    photos = [photo for photo in dataset.split(*AIM_SHORTLISTED) if photo.label in entry.classes]
    if len({photo.group for photo in photos if photo.split == "outside"}) < MIN_OUTSIDE_PHOTOGRAPHS:
        return say(
            f"{name} is not calibrated, so never confident: that takes {MIN_OUTSIDE_PHOTOGRAPHS} `outside` photos."
        )

    seen, unnameable = observe(pipeline.gate, model, photos), _unnameable(dataset, entry.classes)
    fitted = fit_verdict(entry, seen, unnameable)
    fitted.scores = {OUT_OF_FOLD: _out_of_fold(entry, seen, unnameable)}
    save_entry(bundle.folder, fitted)
    return say(f"{name}: threshold {fitted.threshold}, {fitted.calibration}")


def fit_verdict(entry: ModelEntry, seen: Sequence[Observation], never_confident: list[str]) -> ModelEntry:
    guides = {label: load_guidance().guide(label) for label in entry.classes}
    calibration = Calibration(
        temperature=_fit_temperature(entry.classes, [item for item in seen if item.photo.split == "outside"]),
        shortlist_mass=1,
        never_confident=never_confident,
        least_confidence={label: guide.least_confidence for label, guide in guides.items() if guide.least_confidence},
        serious=[label for label, guide in guides.items() if guide.serious],
        max_serious=MAX_SERIOUS,
    )
    trial = entry.model_copy(update={"calibration": calibration})
    splits = {name: [item for item in seen if item.photo.split == name] for name in AIM_SHORTLISTED}
    splits = {name: items for name, items in splits.items() if items}

    def meets(aims: dict[str, float], holds: Callable[[Observation], bool]) -> bool:
        return all(
            np.average([holds(item) for item in items], weights=_weights(items)) >= aims[name]
            for name, items in splits.items()
        )

    def earns_confidence(threshold: float) -> bool:
        trial.threshold = threshold
        return _is_right_enough(seen, trial)

    def is_still_useful(threshold: float) -> bool:
        trial.threshold = threshold
        return meets(AIM_CONFIDENT, lambda item: item.verdict(trial).label is not None)

    def holds_truth(mass: float) -> bool:
        calibration.shortlist_mass = mass
        return meets(AIM_SHORTLISTED, lambda item: item.photo.label in item.verdict(trial).shortlist)

    # As cautious as still leaves it useful, and more so until it is right often enough, if ever.
    useful = max(filter(is_still_useful, _hundredths(0.6, 0.9)), default=0.6)
    threshold = next(filter(earns_confidence, _hundredths(useful, 0.99)), None)
    calibration.never_confident = entry.classes if threshold is None else never_confident
    trial.threshold = threshold or 1.0
    calibration.shortlist_mass = next(filter(holds_truth, _hundredths(0.7, 0.95)), 0.95)
    return trial


def _weights(seen: Sequence[Observation]) -> list[float]:
    """Validation counts each class alike. `outside` cannot: some of its classes have one photo."""
    sizes = Counter(item.photo.label for item in seen)
    return [1 if item.photo.split == "outside" else 1 / sizes[item.photo.label] for item in seen]


def _is_right_enough(seen: Sequence[Observation], entry: ModelEntry) -> bool:
    """Only a dozen `outside` answers are confident, and counting their mistakes would set the threshold by luck.

    So they are judged by their calibrated probabilities, which rest on all of `outside`, and mistakes are
    counted over validation too.
    """
    named = [(item.photo, verdict) for item in seen if (verdict := item.verdict(entry)).label]
    expected = [max(verdict.probabilities.values()) for photo, verdict in named if photo.split == "outside"]
    right = [verdict.label == photo.label for photo, verdict in named]
    return len(expected) >= MIN_CONFIDENT_PHOTOS and bool(
        np.mean(expected) >= AIM_EXPECTED and np.mean(right) >= AIM_RIGHT
    )


def _fit_temperature(classes: list[str], seen: Sequence[Observation]) -> float:
    answered = [(item.logits, classes.index(item.photo.label)) for item in seen if item.logits is not None]

    def surprise(temperature: float) -> float:
        return -sum(float(np.log(softmax(logits / temperature)[truth] + 1e-12)) for logits, truth in answered)

    return round(float(min(np.geomspace(0.4, 8, 100), key=surprise)), 3)


def _hundredths(low: float, high: float) -> list[float]:
    return [step / 100 for step in range(round(low * 100), round(high * 100) + 1)]


def _unnameable(dataset: Dataset, classes: list[str]) -> list[str]:
    photos = dataset.split("train")
    return [
        label
        for label in classes
        if len({photo.group for photo in photos if photo.label == label}) < MIN_PHOTOGRAPHS_OF_A_CLASS
        or load_guidance().guide(label).never_confident
    ]


def _out_of_fold(entry: ModelEntry, seen: list[Observation], never_confident: list[str]) -> JsonValue:
    """Each `outside` photo judged with thresholds that were fitted without it."""
    outside = [item for item in seen if item.photo.split == "outside"]
    validation = [item for item in seen if item.photo.split != "outside"]
    verdicts: dict[int, Verdict] = {}
    for kept, held in GroupKFold(10).split(outside, groups=[item.photo.group for item in outside]):
        fitted = fit_verdict(entry, [outside[row] for row in kept] + validation, never_confident)
        verdicts |= {row: outside[row].verdict(fitted) for row in held}
    scores = score([item.photo for item in outside], [verdicts[row] for row in range(len(outside))])
    return {name: figure.model_dump() for name, figure in scores.figures.items()}


def _calibrate_gate(bundle: Bundle, dataset: Dataset) -> None:
    """As lenient as the aim allows: turning a real bite away costs more than classifying a wall."""
    entry = bundle.gate
    gate = Model(entry, lambda: bundle.verified_path(entry.onnx))
    photos = (photo.load() for photo in dataset.split("validation") if photo.label == NOT_SKIN)
    others = [skin_probability(gate_thumbnail(photo, gate), gate) for photo in photos]
    if len(others) * (1 - AIM_STOPPED) >= 1:
        entry.threshold = round(float(np.clip(np.quantile(others, AIM_STOPPED), 0.3, 0.5)), 2)
        save_entry(bundle.folder, entry)
        say(f"gate: threshold {entry.threshold}")
