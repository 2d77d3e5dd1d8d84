"""The best classifier that frozen foundation models give: a correction to SigLIP's zero-shot logits."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.model_selection import GroupKFold
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.data import FITTED_SPLITS, Photo
from biteai.training.expert_head import PENALTY, PRIOR_WEIGHT, ExpertHead
from biteai.training.export import export_onnx
from biteai.training.foundation import INPUT_SIZE, Backbone, Embedder, TextPrior, image_features
from biteai.training.job import Job
from biteai.training.lessons import Lessons
from biteai.training.objective import EMBEDDING_SIZE
from biteai.training.progress import say
from biteai.training.publish import publish

BACKBONES = (
    Backbone("google/siglip2-base-patch16-224", 224, views=4),
    Backbone("google/siglip2-large-patch16-256", 256, views=1, halve=True),
    Backbone("facebook/dinov2-base", 168, views=1, halve=True),
)
# A benchmark's test photos come from the training photos' publishers, so there it pays to see them as they are.
TUNED_BACKBONES = (replace(BACKBONES[0], views=1), replace(BACKBONES[1], halve=False), BACKBONES[2])


class Expert(nn.Module):
    def __init__(self, backbones: Sequence[Backbone], head: ExpertHead) -> None:
        super().__init__()
        self.embedders = nn.ModuleList(Embedder(backbone) for backbone in backbones)
        self.head = head

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.head([embedder(pixels) for embedder in self.embedders])
        return logits


def train_expert(job: Job, chosen: Sequence[str], lessons_only: bool = False, tune: bool = False) -> list[str]:
    """`tune` aims at more photos like these, as a benchmark does, and not at photos from elsewhere."""
    backbones = [Backbone.named(name) for name in chosen] or (TUNED_BACKBONES if tune else BACKBONES)
    job = job.on_originals()
    classes = job.dataset.classes
    splits, taught = ("train", "validation") if tune else ("train",), job.dataset.skin(*FITTED_SPLITS)
    labelled = [photo for photo in job.dataset.skin(*splits) if photo.label in classes]
    features = features_of(job, backbones, labelled)
    priors = {index: TextPrior(backbone, classes) for index, backbone in enumerate(backbones) if backbone.has_text}
    head = ExpertHead(priors, features, len(classes), kernel=tune)
    if tune:
        _tune(head, features, labelled, classes)
    accuracy = {by: _cross_validate(head, features, labelled, classes, by) for by in ("group", "source")}
    say(f"expert: prior {head.prior_weight}, penalty {head.penalty}, cross-validated top-1 {accuracy}")
    head.fit(features, labelled, classes)
    make_lessons(head, features_of(job, backbones, taught)).save(job.out, taught, classes)
    if lessons_only:
        return []
    file = export_onnx(Expert(backbones, head), INPUT_SIZE, job.work / "expert.onnx")
    names = ", ".join(backbone.name for backbone in backbones)
    publish(job, "expert", [file], INPUT_SIZE, {"backbones": names, "cross_validated_top1": dict(accuracy)})
    return ["expert"]


def features_of(job: Job, backbones: Sequence[Backbone], photos: Sequence[Photo]) -> list[Tensor]:
    """A backbone too slow for many views repeats the ones it has."""
    views = torch.arange(max(backbone.views for backbone in backbones))
    return [image_features(backbone, photos, job)[:, views % backbone.views] for backbone in backbones]


@torch.no_grad()
def make_lessons(head: ExpertHead, features: Sequence[Tensor]) -> Lessons:
    joined, logits = (
        torch.cat([part, part.mean(1, keepdim=True)], 1) for part in (head.join(features), head(features))
    )
    centre = joined[:, -1].mean(0)
    # Axes from each photo's mean view, so that they describe photos and not what the views do to them.
    _, spread, axes = torch.linalg.svd(joined[:, -1] - centre, full_matrices=False)
    # Half whitened, or a few directions such as skin colour would be all that is taught.
    embeddings = (joined - centre) @ (axes.T * spread.clamp(min=1e-3).rsqrt())[:, :EMBEDDING_SIZE]
    return Lessons(logits, functional.pad(embeddings, (0, EMBEDDING_SIZE - embeddings.shape[-1])))


def _tune(head: ExpertHead, features: Sequence[Tensor], photos: Sequence[Photo], classes: list[str]) -> None:
    def accuracy(setting: tuple[float, float]) -> float:
        head.prior_weight, head.penalty = setting
        return _cross_validate(head, features, photos, classes, "group") or 0

    settings = itertools.product((PRIOR_WEIGHT, PRIOR_WEIGHT / 4), (PENALTY, PENALTY / 7, PENALTY / 50))
    head.prior_weight, head.penalty = max(settings, key=accuracy)


def _cross_validate(
    head: ExpertHead, features: Sequence[Tensor], photos: Sequence[Photo], classes: list[str], by: str
) -> float | None:
    """Top-1 on held-out groups or sources, over the photos whose class the other folds contain."""
    keys = [getattr(photo, by) for photo in photos]
    if len(set(keys)) < 2:
        return None
    right = []
    for fitted, held in GroupKFold(min(5, len(set(keys)))).split(keys, groups=keys):
        head.fit([feature[fitted] for feature in features], [photos[row] for row in fitted], classes)
        guesses = head([feature[held, 0] for feature in features]).argmax(1)
        seen = {photos[row].label for row in fitted}
        labels = [photos[row].label for row in held]
        right += [classes[guess] == label for guess, label in zip(guesses, labels, strict=True) if label in seen]
    return round(float(np.mean(right)), 3) if right else None
