"""The best classifier that frozen foundation models give: a correction to SigLIP's zero-shot logits."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.model_selection import GroupKFold
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.calibration.left_out import (
    on_common_scale,
    save_left_out,
    source_folds,
)
from biteai.training.data.dataset import FITTED_SPLITS, Dataset, Photo
from biteai.training.data.labels import soft_labels, soft_patterns
from biteai.training.data.sampling import class_weights, source_weights
from biteai.training.data.views import FRAMINGS, WHOLE
from biteai.training.engine.features import extract_features, input_size
from biteai.training.engine.objective import EMBEDDING_SIZE
from biteai.training.engine.soft_targets import SoftTargets
from biteai.training.evaluation.observe import Observation, as_observations
from biteai.training.export.onnx_file import export_onnx
from biteai.training.export.publish import publish
from biteai.training.job import Job
from biteai.training.models.expert_head import PENALTY, PRIOR_WEIGHT, ExpertHead
from biteai.training.models.foundation import Backbone, Embedder, TextPrior
from biteai.training.progress import say

BACKBONES = (
    Backbone("google/siglip2-base-patch16-224", 224, len(FRAMINGS)),
    Backbone("facebook/dinov2-base", 168, framings=1),
)
# For a benchmark, whose test photos come from the training photos' publishers.
TUNED_BACKBONES = (
    Backbone("google/siglip2-base-patch16-224", 224, framings=1),
    Backbone("google/siglip2-large-patch16-256", 256, framings=1),
    Backbone("facebook/dinov2-base", 168, framings=1, halve=True),
)
# Patterns depend far less on the publisher than species do, so their head can be freer.
PATTERN_PRIOR_WEIGHT, PATTERN_PENALTY = 0.3, 2e-5
_FOLDS = 5


@dataclass(frozen=True)
class Embedded:
    """Photos with their features: for each backbone, [photo, framing, feature]."""

    photos: list[Photo]
    features: list[Tensor]

    def where(self, chosen: Sequence[bool]) -> Embedded:
        mask = torch.tensor(chosen, dtype=torch.bool)
        return Embedded(list(itertools.compress(self.photos, chosen)), [feature[mask] for feature in self.features])


class ExpertHeads(nn.Module):
    """One for the species and, if the photos have them, one for the patterns."""

    def __init__(self, backbones: Sequence[Backbone], dataset: Dataset, features: Sequence[Tensor], tune: bool) -> None:
        def head(names: list[str]) -> ExpertHead:
            priors = {index: TextPrior(one, names) for index, one in enumerate(backbones) if one.has_text}
            return ExpertHead(priors, features, len(names), kernel=tune)

        super().__init__()
        self.classes, self.patterns = dataset.classes, dataset.patterns
        self.species_head = head(self.classes)
        self.pattern_head = head(self.patterns) if self.patterns else None
        if self.pattern_head:
            self.pattern_head.prior_weight, self.pattern_head.penalty = PATTERN_PRIOR_WEIGHT, PATTERN_PENALTY

    def forward(self, features: Sequence[Tensor]) -> dict[str, Tensor]:
        heads = {"logits": self.species_head, "pattern_logits": self.pattern_head}
        return {name: head(features) for name, head in heads.items() if head}

    def fit(self, data: Embedded) -> None:
        labelled = data.where([photo.label in self.classes for photo in data.photos])
        labels, weights = soft_labels(labelled.photos, self.classes), class_weights(labelled.photos)
        self.species_head.fit(labelled.features, torch.from_numpy(labels), torch.from_numpy(weights))
        if self.pattern_head:
            # A photo's pattern is not known to hold for its crops.
            whole = [feature[:, [WHOLE]] for feature in data.features]
            labels, weights = soft_patterns(data.photos, self.patterns), source_weights(data.photos)
            self.pattern_head.fit(whole, torch.from_numpy(labels), torch.from_numpy(weights))

    @torch.no_grad()
    def observe(self, data: Embedded) -> list[Observation]:
        return as_observations(data.photos, self([feature[:, WHOLE] for feature in data.features]))


class Expert(nn.Module):
    def __init__(self, backbones: Sequence[Backbone], heads: ExpertHeads) -> None:
        super().__init__()
        self.embedders = nn.ModuleList(Embedder(backbone) for backbone in backbones)
        self.heads = heads

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        outputs: dict[str, Tensor] = self.heads([embedder(pixels) for embedder in self.embedders])
        return outputs


def train_expert(job: Job, chosen: Sequence[str], soft_targets_only: bool = False, tune: bool = False) -> list[str]:
    """`tune` aims at more photos like these, as a benchmark does, and not at photos from elsewhere."""
    backbones = [Backbone.named(name) for name in chosen] or (TUNED_BACKBONES if tune else BACKBONES)
    job = job.on_originals()
    photos = job.dataset.skin(*FITTED_SPLITS, "validation")
    everything = Embedded(photos, extract_features(backbones, photos, job))
    taught = everything.where([photo.split != "validation" for photo in photos])
    fitted = everything if tune else taught
    heads = ExpertHeads(backbones, job.dataset, fitted.features, tune)
    if tune:
        _tune(heads, fitted)
    elif not soft_targets_only:
        save_left_out(job.out, "expert", leave_sources_out(heads, everything, job.dataset))
    heads.fit(fitted)
    _soft_targets(heads, taught.features).save(job.out, taught.photos, job.dataset)
    if soft_targets_only:
        return []
    file = export_onnx(Expert(backbones, heads), input_size(backbones), job.work / "expert.onnx")
    publish(job, "expert", [file], input_size(backbones), {"backbones": ", ".join(one.name for one in backbones)})
    return ["expert"]


def leave_sources_out(heads: ExpertHeads, data: Embedded, dataset: Dataset) -> list[Observation]:
    seen = []
    for sources in source_folds(dataset, _FOLDS):
        left_out = np.array([photo.source in sources for photo in data.photos])
        validation = np.array([photo.split == "validation" for photo in data.photos])
        heads.fit(data.where((~left_out & ~validation).tolist()))
        familiar = heads.observe(data.where((~left_out & validation).tolist()))
        unseen = heads.observe(data.where((left_out & ~validation).tolist()))
        seen += on_common_scale(unseen, familiar, dataset)
    return seen


@torch.no_grad()
def _soft_targets(heads: ExpertHeads, features: Sequence[Tensor]) -> SoftTargets:
    joined, outputs = heads.species_head.join(features), heads(features)
    centre = joined.mean((0, 1))
    # Axes from each photo's mean, so that they describe photos and not what cropping does to them.
    _, spread, axes = torch.linalg.svd(joined.mean(1) - centre, full_matrices=False)
    # Half whitened, or a few directions such as skin colour would be all that is taught.
    embeddings = (joined - centre) @ (axes.T * spread.clamp(min=1e-3).rsqrt())[:, :EMBEDDING_SIZE]
    embeddings = functional.pad(embeddings, (0, EMBEDDING_SIZE - embeddings.shape[-1]))
    tables = outputs["logits"], outputs.get("pattern_logits", joined[..., :0]), embeddings
    return SoftTargets(*(table.expand(-1, len(FRAMINGS), -1) for table in tables))


def _tune(heads: ExpertHeads, data: Embedded) -> None:
    """Chooses the species head's settings by cross-validation over groups."""
    head, groups = heads.species_head, [photo.group for photo in data.photos]
    folds = [np.isin(range(len(groups)), held) for _, held in GroupKFold(_FOLDS).split(groups, groups=groups)]

    def right(setting: tuple[float, float]) -> int:
        head.prior_weight, head.penalty = setting
        count = 0
        for held in folds:
            heads.fit(data.where((~held).tolist()))
            seen = heads.observe(data.where(held.tolist()))
            count += sum(
                heads.classes[item.outputs.logits.argmax()] == item.photo.label for item in seen if item.outputs
            )
        return count

    settings = itertools.product((PRIOR_WEIGHT, PRIOR_WEIGHT / 4), (PENALTY, PENALTY / 7, PENALTY / 50))
    head.prior_weight, head.penalty = max(settings, key=right)
    say(f"expert: prior {head.prior_weight}, penalty {head.penalty}")
