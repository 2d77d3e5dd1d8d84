"""MobileNetV3-Small with attention pooling."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import torch
from pydantic import JsonValue
from torch import Tensor

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import MANIFEST, Bundle, ModelEntry
from biteai.training.calibration.left_out import (
    on_common_scale,
    save_left_out,
    source_folds,
)
from biteai.training.data.dataset import FITTED_SPLITS, Photo
from biteai.training.data.loader import DataLoader, Renderer
from biteai.training.engine.loop import fit
from biteai.training.engine.losses import ThreeLevelDistillation
from biteai.training.engine.objective import ProjectedNet, TrainingSet, architecture_for
from biteai.training.engine.retraining import descriptors_of, with_species_retrained
from biteai.training.engine.validation import predict
from biteai.training.evaluation.observe import Observation, as_observations
from biteai.training.export.lite_file import export_lite
from biteai.training.export.onnx_file import export_onnx
from biteai.training.export.publish import publish
from biteai.training.export.replay import ReplayStatistics
from biteai.training.job import Job
from biteai.training.models.attention import Architecture, AttentionNet, Output
from biteai.training.recipes import IMITATION, IMITATION_FROZEN_STAGES, IMITATION_SCHEDULE, AttentionPlan, Recipe


@dataclass(frozen=True)
class Teacher:
    """The bundle holds it folded and in fp16. Later stages start from the full weights, and follow its recipe."""

    model: ProjectedNet
    version: str
    recipe: Recipe

    @classmethod
    def load(cls, job: Job) -> Self:
        entry = Bundle.open(job.out).find("teacher") if (job.out / MANIFEST).exists() else None
        if entry is None or entry.classes != job.dataset.classes or not _weights_path(job, entry).exists():
            raise SetupError("This needs a teacher: run `biteai-train teacher` with the same --data, --out and --work.")
        model = ProjectedNet(AttentionNet(Architecture.model_validate(entry.training["architecture"])))
        model.load_state_dict(torch.load(_weights_path(job, entry), map_location="cpu"))
        return cls(model.to(job.device).eval(), entry.version, Recipe.named(str(entry.training["recipe"])))


def train_teacher(job: Job, recipe: Recipe, expert: Path | None, runs: int | None = None) -> list[str]:
    plan = recipe.attention
    folds = source_folds(job.dataset, plan.teacher.folds)
    save_left_out(job.out, "teacher", [item for sources in folds for item in leave_out(job, plan, expert, sources)])

    photos = TrainingSet(job, plan.data, expert)
    models = [_train_once(replace(job, seed=job.seed + run), photos, plan) for run in range(runs or plan.teacher.runs)]
    model = _merge(job, models, photos, plan) if len(models) > 1 else models[0]
    settings = {"epochs": job.epochs or plan.teacher.schedule.epochs, "runs": len(models), "expert": bool(expert)}
    entry = publish_network(job, "teacher", model.network, recipe, {**settings}, lite=True)
    torch.save(model.state_dict(), _weights_path(job, entry))
    return ["teacher"]


def publish_network(
    job: Job, name: str, network: AttentionNet, recipe: Recipe, settings: dict[str, JsonValue], lite: bool = False
) -> ModelEntry:
    size, replay = recipe.attention.data.input_size, None
    settings = {"recipe": recipe.name, **settings}
    # A factorised network has layers that its architecture does not describe.
    if name != "svd":
        settings["architecture"] = network.architecture.model_dump()
        if not recipe.attention.data.as_in_the_paper:
            photos = job.dataset.originals().split(*FITTED_SPLITS)
            descriptors = descriptors_of(network, photos, size, job)
            network = with_species_retrained(network, photos, descriptors, job.dataset.classes)
            replay = ReplayStatistics.of(photos, descriptors)
    files = [export_onnx(network, size, job.work / f"{name}.onnx")]
    if lite:
        files.append(export_lite(network, size, job.work / f"{name}.ptl"))
    return publish(job, name, files, size, settings, replay=replay)


def leave_out(job: Job, plan: AttentionPlan, expert: Path | None, sources: list[str]) -> list[Observation]:
    """What a short run that never saw these sources makes of their photos."""
    training = TrainingSet(job, plan.data, expert, without=sources)
    epochs = min(plan.teacher.fold_epochs, job.epochs or plan.teacher.fold_epochs)
    network = _train_once(replace(job, epochs=epochs), training, plan, "teacher-fold").network
    descriptors = descriptors_of(network, training.photos, plan.data.input_size, job)
    network = with_species_retrained(network, training.photos, descriptors, job.dataset.classes)

    def observe(photos: list[Photo]) -> list[Observation]:
        loader = DataLoader(photos, Renderer.of_pixels(plan.data.input_size), job.work)
        return as_observations(photos, predict(lambda pixels: network(pixels).served(), loader, job.device))

    dataset, seen = job.dataset.originals(), {photo.group for photo in training.photos}
    familiar = observe([photo for photo in dataset.skin("validation") if photo.source not in sources])
    unseen = [photo for photo in dataset.skin(*FITTED_SPLITS) if photo.source in sources and photo.group not in seen]
    return on_common_scale(observe(unseen), familiar, dataset)


def _weights_path(job: Job, entry: ModelEntry) -> Path:
    return job.work / f"teacher-{entry.version}.pt"


def _train_once(job: Job, photos: TrainingSet, plan: AttentionPlan, name: str = "teacher") -> ProjectedNet:
    torch.manual_seed(job.seed)
    model = ProjectedNet(AttentionNet(architecture_for(job.dataset, plan.data), job.pretrained))
    model.network.trunk.freeze(plan.teacher.frozen_stages if job.pretrained else 0)
    if model.network.pattern_head:
        model.network.pattern_evidence.fit(photos.targets.patterns[:, 0], photos.targets.labels[:, 0])
    task = photos.task(name, model, plan.teacher.objective, frozen=plan.teacher.frozen_stages)
    fit(model, task, plan.teacher.schedule, job)
    return model


def _merge(job: Job, models: list[ProjectedNet], photos: TrainingSet, plan: AttentionPlan) -> ProjectedNet:
    """One network that answers as they do on average. On few photos, each run has sure mistakes of its own."""
    merged = copy.deepcopy(models[0])
    merged.network.trunk.freeze(IMITATION_FROZEN_STAGES if job.pretrained else 0)
    distil = ThreeLevelDistillation(logits=8, attention=0, descriptor=0)

    def imitate(pixels: Tensor, output: Output) -> Tensor:
        with torch.no_grad():
            answers = [model.network(pixels).served() for model in models]
        average = {name: torch.stack([answer[name] for answer in answers]).mean(0) for name in answers[0]}
        return distil(output, output._replace(**average))

    objective = replace(IMITATION, drift=plan.teacher.objective.drift)
    task = photos.task("teacher-merged", merged, objective, imitate, runs=len(models), plan=repr(plan.teacher))
    fit(merged, task, IMITATION_SCHEDULE, job)
    return merged
