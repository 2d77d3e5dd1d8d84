"""The expert's heads for species and pattern, fitted on frozen features."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from biteai.training.data.dataset import Dataset, Photo
from biteai.training.data.labels import soft_labels, soft_patterns
from biteai.training.data.sampling import class_weights, source_weights
from biteai.training.data.views import WHOLE
from biteai.training.models.expert_head import ExpertHead
from biteai.training.models.foundation import Backbone, TextPrior

# Patterns depend far less on the publisher than species do, so their head can be freer.
PATTERN_PRIOR_WEIGHT, PATTERN_PENALTY = 0.3, 2e-5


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
