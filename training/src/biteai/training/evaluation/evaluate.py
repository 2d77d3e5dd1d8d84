"""Every figure of a bundle, by model and split."""

import io
import timeit
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageOps
from pydantic import BaseModel

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle, ModelEntry
from biteai.shared.inference.model import Model
from biteai.shared.inference.pipeline import Pipeline, file_to_run
from biteai.shared.inference.runtimes import Runtime
from biteai.shared.photos.decoding import decode_photo
from biteai.shared.schemas.models import GATE
from biteai.training.data import NOT_SKIN, Dataset, Photo
from biteai.training.evaluation.metrics import Bootstrap, Scores, score
from biteai.training.evaluation.observe import Change, observe
from biteai.training.publish import save_entry

OUT_OF_FOLD = "outside_out_of_fold"


class Cost(BaseModel):
    megabytes: float
    # For one decoded photo, on one thread.
    milliseconds: float


class Evaluation(BaseModel):
    runtime: Runtime
    versions: dict[str, str]
    costs: dict[str, Cost]
    scores: dict[str, dict[str, Scores]]


def _recompress(photo: Image.Image) -> Image.Image:
    buffer = io.BytesIO()
    photo.save(buffer, "JPEG", quality=70)
    return decode_photo(buffer.getvalue())


CHANGES: dict[str, Change] = {
    "halved": lambda photo: photo.reduce(2),
    "mirrored": ImageOps.mirror,
    "recompressed": _recompress,
}


def evaluate(
    bundle: Bundle,
    dataset: Dataset,
    splits: Sequence[str],
    names: Sequence[str] = (),
    runtime: Runtime = "onnx",
    stability: bool = False,
) -> Evaluation:
    for split in splits:
        if not dataset.split(split):
            known = ", ".join(sorted({photo.split for photo in dataset.photos}))
            raise SetupError(f"No photo has the split {split!r}. The splits are: {known}.")
    pipeline = Pipeline(bundle, runtime)
    models = [pipeline.model(name) for name in names or [entry.name for entry in bundle.classifiers] if name != GATE]
    scores = {GATE: {split: _score_gate(pipeline.gate, dataset.split(split)) for split in splits}}
    for model in models:
        scores[model.spec.name] = {
            split: _score_model(pipeline.gate, model, photos, stability)
            for split in splits
            if (photos := [photo for photo in dataset.skin(split) if photo.label])
        }
        # Thresholds were chosen on `outside`, so the fair figures for it are those that calibration left.
        if "outside" in splits and (figures := _entry(bundle, model.spec.name).scores.get(OUT_OF_FOLD)):
            scores[model.spec.name][OUT_OF_FOLD] = Scores.model_validate({"figures": figures})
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


def _score_gate(gate: Model, photos: list[Photo]) -> Scores:
    """The gate together with the quality check, as a person meets them."""
    passed = [seen.logits is not None for seen in observe(gate, gate, photos)]
    skin, sample = [photo.label != NOT_SKIN for photo in photos], Bootstrap(photos)
    figures = {
        "skin_passed": sample.mean(passed, skin),
        "not_skin_stopped": sample.mean([not value for value in passed], [not value for value in skin]),
    }
    return Scores(figures={name: figure for name, figure in figures.items() if figure})


def _score_model(gate: Model, model: Model, photos: list[Photo], stability: bool) -> Scores:
    verdicts = [seen.verdict(model.spec) for seen in observe(gate, model, photos)]
    scores = score(photos, verdicts)
    for name, change in CHANGES.items() if stability else ():
        changed = [seen.verdict(model.spec) for seen in observe(gate, model, photos, change)]
        same = [old.shortlist[:1] == new.shortlist[:1] for old, new in zip(verdicts, changed, strict=True)]
        if figure := Bootstrap(photos).mean(same):
            scores.figures[f"same_when_{name}"] = figure
    return scores
