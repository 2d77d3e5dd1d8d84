"""The best classifier that frozen foundation models give: a linear correction to SigLIP's zero-shot logits."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.model_selection import GroupKFold
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.data import FITTED_SPLITS, Photo, balancing_weights, soft_labels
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
PRIOR_WEIGHT = 0.7
# Strong, because a freer head learns who published a photo rather than what bit.
PENALTY = 7e-4


class ExpertHead(nn.Module):
    """Takes one feature tensor for each backbone."""

    centre: Tensor
    gain: Tensor

    def __init__(self, priors: dict[int, TextPrior], features: Sequence[Tensor], classes: int) -> None:
        super().__init__()
        self.priors = nn.ModuleDict({str(index): prior for index, prior in priors.items()})
        flat = [feature.flatten(0, -2) for feature in features]
        # Each backbone gets the same total variance, whatever its width.
        gains = [(len(flat) * part.var(0).sum()).rsqrt().expand(part.shape[1]) for part in flat]
        self.register_buffer("centre", torch.cat([part.mean(0) for part in flat]))
        self.register_buffer("gain", torch.cat(gains))
        self.linear = nn.Linear(len(self.centre), classes)
        self.prior_weight, self.penalty = PRIOR_WEIGHT, PENALTY

    def join(self, features: Sequence[Tensor]) -> Tensor:
        return (torch.cat(list(features), dim=-1) - self.centre) * self.gain

    def prior(self, features: Sequence[Tensor]) -> Tensor | float:
        share = self.prior_weight / max(1, len(self.priors))
        return sum((share * prior(features[int(index)]) for index, prior in self.priors.items()), 0.0)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        logits: Tensor = self.linear(self.join(features)) + self.prior(features)
        return logits

    def fit(self, features: Sequence[Tensor], photos: Sequence[Photo], classes: list[str]) -> None:
        """Features are [photo, view, feature]."""
        joined, prior = self.join(features), self.prior(features)
        labels = torch.from_numpy(soft_labels(photos, classes))[:, None]
        weights = torch.from_numpy(balancing_weights(photos))[:, None]
        for parameter in self.linear.parameters():
            nn.init.zeros_(parameter)
        optimizer = torch.optim.LBFGS(self.linear.parameters(), max_iter=80, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            errors = -((self.linear(joined) + prior).log_softmax(-1) * labels).sum(-1)
            total: Tensor = (errors * weights).mean() + self.penalty * self.linear.weight.square().sum()
            total.backward()
            return total

        optimizer.step(loss)


class Expert(nn.Module):
    def __init__(self, backbones: Sequence[Backbone], head: ExpertHead) -> None:
        super().__init__()
        self.embedders = nn.ModuleList(Embedder(backbone) for backbone in backbones)
        self.head = head

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.head([embedder(pixels) for embedder in self.embedders])
        return logits


def choose_backbones(names: Sequence[str] | None) -> Sequence[Backbone]:
    return [Backbone.named(name) for name in names] if names else BACKBONES


def train_expert(job: Job, backbones: Sequence[Backbone], lessons_only: bool = False, tune: bool = False) -> list[str]:
    """`tune` aims at more photos like these, as a benchmark does, and not at photos from elsewhere."""
    job = job.on_originals()
    classes = job.dataset.classes
    labelled, taught = job.dataset.skin("train"), job.dataset.skin(*FITTED_SPLITS)
    features = features_of(job, backbones, labelled)
    priors = {index: TextPrior(backbone, classes) for index, backbone in enumerate(backbones) if backbone.has_text}
    head = ExpertHead(priors, features, len(classes))
    if tune:
        labelled = [photo for photo in job.dataset.skin("train", "validation") if photo.label in classes]
        features = features_of(job, backbones, labelled)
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
