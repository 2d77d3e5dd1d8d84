"""Every figure of a bundle, by model and split."""

import timeit
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import BaseModel

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle, ModelEntry
from biteai.shared.inference.model import Model
from biteai.shared.inference.pipeline import Pipeline, file_to_run
from biteai.shared.inference.runtimes import Runtime
from biteai.shared.inference.screening import screen
from biteai.shared.inference.verdict import CLEAR, Verdict
from biteai.shared.schemas.models import GATE
from biteai.training.data.dataset import NOT_SKIN, Dataset, Photo
from biteai.training.evaluation.bootstrap import Bootstrap
from biteai.training.evaluation.metrics import Scores, false_all_clear, present, score, skin_tone_masks
from biteai.training.evaluation.observe import Perturbation, observe
from biteai.training.evaluation.perturbations import PERTURBATIONS
from biteai.training.export.publish import save_entry

Verdicts = Mapping[Photo, Verdict]


class Cost(BaseModel):
    megabytes: float
    # For one decoded photo, on one thread.
    milliseconds: float


class Evaluation(BaseModel):
    runtime: Runtime
    versions: dict[str, str]
    costs: dict[str, Cost]
    scores: dict[str, dict[str, Scores]]


def evaluate(
    bundle: Bundle,
    dataset: Dataset,
    splits: Sequence[str],
    names: Sequence[str] = (),
    runtime: Runtime = "onnx",
    stability: bool = False,
) -> Evaluation:
    """A split such as `outside+test_extra` is both together."""
    parts = {part for split in splits for part in split.split("+")}
    if unknown := sorted(part for part in parts if not dataset.split(part)):
        known = ", ".join(sorted({photo.split for photo in dataset.photos}))
        raise SetupError(f"No photo has the split {unknown[0]!r}. The splits are: {known}.")
    pipeline, photos_of = Pipeline(bundle, runtime), {split: dataset.split(*split.split("+")) for split in splits}
    models = [pipeline.model(name) for name in names or [entry.name for entry in bundle.classifiers] if name != GATE]

    def verdicts(model: Model, photos: list[Photo], perturb: Perturbation | None = None) -> Verdicts:
        return {seen.photo: seen.verdict(model.spec) for seen in observe(pipeline, model, photos, perturb)}

    passed = {photo: screen(photo.load(), pipeline.gate) is None for photo in dataset.split(*parts)}
    scores = {GATE: {split: _score_gate(photos, passed) for split, photos in photos_of.items()}}
    for model in models:
        plain = verdicts(model, dataset.split(*parts))
        chosen = PERTURBATIONS if stability else {}
        perturbed = {name: verdicts(model, dataset.skin(*parts), perturb) for name, perturb in chosen.items()}
        scores[model.spec.name] = {split: _score_model(photos, plain, perturbed) for split, photos in photos_of.items()}
    versions = {model.spec.name: model.spec.version for model in (pipeline.gate, *models)}
    costs = {model.spec.name: _cost(_entry(bundle, model.spec.name), model) for model in (pipeline.gate, *models)}
    return Evaluation(runtime=runtime, versions=versions, costs=costs, scores=scores)


def record(folder: Path, evaluation: Evaluation) -> None:
    """Keeps the headline figures with the models."""
    for name, splits in evaluation.scores.items():
        entry = _entry(Bundle.open(folder), name)
        entry.scores |= {split: scores.model_dump()["figures"] for split, scores in splits.items()}
        save_entry(folder, entry)


def _entry(bundle: Bundle, name: str) -> ModelEntry:
    return next(entry for entry in bundle.manifest.models if entry.name == name)


def _cost(entry: ModelEntry, model: Model) -> Cost:
    photo = Image.new("RGB", entry.preprocessing.size)
    seconds = min(timeit.repeat(lambda: model.run(photo), number=1, repeat=7))
    file = file_to_run(entry, model.used.runtime)
    return Cost(megabytes=file.bytes / 2**20, milliseconds=seconds * 1000)


def _score_gate(photos: list[Photo], passed: Mapping[Photo, bool]) -> Scores:
    """The gate together with the quality check, as a client runs them."""
    values, sample = np.array([passed[photo] for photo in photos]), Bootstrap(photos)
    skin = np.array([photo.label != NOT_SKIN for photo in photos])
    figures = {
        "skin_passed": sample.mean(values, skin),
        "clear_passed": sample.mean(values, [photo.pattern == CLEAR for photo in photos]),
        "bug_passed": sample.mean(values, [photo.pattern == "bug" for photo in photos]),
        **{f"{name}_passed": sample.mean(values, among) for name, among in skin_tone_masks(photos).items()},
        "not_skin_stopped": sample.mean(~values, ~skin),
    }
    return Scores(figures=present(figures))


def _score_model(photos: list[Photo], plain: Verdicts, perturbed: Mapping[str, Verdicts]) -> Scores:
    skin, others = ([photo for photo in photos if (photo.label != NOT_SKIN) == wanted] for wanted in (True, False))
    scores = score(skin, [plain[photo] for photo in skin]) if skin else Scores(figures={})
    figures = {"not_skin_stopped": Bootstrap(others).mean([not plain[p].shortlist for p in others])} if others else {}
    for name, verdicts in perturbed.items() if skin else ():
        pairs, sample = [(plain[photo], verdicts[photo]) for photo in skin], Bootstrap(skin)
        figures[f"false_all_clear_when_{name}"] = false_all_clear(skin, [new for _, new in pairs])
        figures[f"same_when_{name}"] = sample.mean([old.shortlist[:1] == new.shortlist[:1] for old, new in pairs])
        kept = [bool(old.pattern and new.pattern and old.pattern.id == new.pattern.id) for old, new in pairs]
        figures[f"same_pattern_when_{name}"] = sample.mean(kept, [old.pattern is not None for old, _ in pairs])
    scores.figures |= present(dict(sorted(figures.items())))
    return scores
