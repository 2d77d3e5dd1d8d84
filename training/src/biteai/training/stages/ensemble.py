"""Four CNNs on cached features, then their stack, fitted on photos that none of them trained on."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import ImageStat
from torch import Tensor, nn
from torch.nn import functional

from biteai.shared.errors import SetupError
from biteai.shared.inference.runtimes import Floats
from biteai.training.data.augmentation import shift_and_flip
from biteai.training.data.dataset import Photo
from biteai.training.data.labels import own_labels
from biteai.training.data.loader import Batch, DataLoader, Renderer
from biteai.training.data.views import as_pixels, views_of
from biteai.training.engine.loop import Schedule, Task, fit
from biteai.training.engine.validation import Validator
from biteai.training.export.onnx_file import export_onnx
from biteai.training.export.publish import publish
from biteai.training.job import Job
from biteai.training.models.ensemble import INPUT_SIZE, Member, Stack, build_member
from biteai.training.recipes import Recipe


def train_ensemble(job: Job, recipe: Recipe) -> list[str]:
    job, plan = job.on_originals(), recipe.ensemble
    classes, photos = job.dataset.classes, [photo for photo in job.dataset.skin("train") if photo.label]
    unseen = [photo for photo in job.dataset.split("validation") if photo.label in classes]
    if not unseen:
        raise SetupError("The stack is fitted on photos that its members did not train on. Add a `validation` split.")
    mean = _mean_colour(photos)

    members, loaders = {}, []
    for name, schedule in plan.members.items():
        torch.manual_seed(job.seed)
        member = members[name] = build_member(name, plan.densenet, len(classes), mean, job.pretrained).to(job.device)
        features = _frozen_features(job, member, mean, plan.views)
        _fit_head(job, name, member.trained, photos, features, schedule, Validator(job, features))
        loaders.append(DataLoader(unseen, features, job.work))

    @torch.no_grad()
    def opinions(photo: Photo) -> Floats:
        heads = zip(members.values(), loaders, strict=True)
        return (
            torch.cat([_run(job, one.trained, loader.views(photo)).softmax(1) for one, loader in heads], 1)
            .cpu()
            .numpy()
        )

    def export(name: str, network: nn.Module, schedule: Schedule, backbones: Sequence[Member]) -> str:
        file = export_onnx(network, INPUT_SIZE, job.work / f"{name}.onnx")
        about = {"recipe": recipe.name, "backbones": ", ".join(member.backbone for member in backbones)}
        return publish(job, name, [file], INPUT_SIZE, {**about, "epochs": job.epochs or schedule.epochs}, mean).version

    versions = [export(name, member, plan.members[name], [member]) for name, member in members.items()]
    stack = Stack(list(members.values()), len(classes))
    _fit_head(
        job, "stack", stack.fuse, unseen, Renderer("-".join(["opinions", *versions]), plan.views, opinions), plan.stack
    )
    export("ensemble", stack, plan.stack, list(members.values()))
    return [*members, "ensemble"]


def _mean_colour(photos: Sequence[Photo]) -> tuple[float, float, float]:
    # Rounded, so that a few photos more or less do not void the cache.
    red, green, blue = (
        np.round(np.mean([ImageStat.Stat(photo.load()).mean for photo in photos], axis=0) / 255 * 50) / 50
    )
    return float(red), float(green), float(blue)


def _frozen_features(job: Job, member: Member, mean: Sequence[float], views: int) -> Renderer:
    @torch.no_grad()
    def render(photo: Photo) -> Floats:
        pixels = torch.from_numpy(as_pixels(views_of(photo, views, shift_and_flip, crops=False), INPUT_SIZE))
        return _run(job, member.frozen, pixels).half().contiguous().cpu().numpy()

    weights = "pretrained" if job.pretrained else job.seed
    return Renderer("-".join(map(str, (member.backbone, weights, *mean))), views, render)


def _fit_head(
    job: Job,
    name: str,
    head: nn.Module,
    photos: Sequence[Photo],
    inputs: Renderer,
    schedule: Schedule,
    validator: Validator | None = None,
) -> None:
    labels = torch.from_numpy(own_labels(photos, job.dataset.classes)).to(job.device)

    def loss(batch: Batch) -> Tensor:
        return functional.cross_entropy(_run(job, head, batch.inputs), labels[batch.rows])

    def validate(average: nn.Module) -> dict[str, float]:
        return validator.score(lambda features: {"logits": _run(job, average, features)}) if validator else {}

    fit(head, Task(name, DataLoader(photos, inputs, job.work), None, loss, validate, {}), schedule, job)


def _run(job: Job, layers: nn.Module, inputs: Tensor) -> Tensor:
    with torch.autocast(job.device.type, torch.bfloat16, enabled=job.has_bfloat16):
        outputs: Tensor = layers(inputs.to(job.device).float())
    return outputs.float()
