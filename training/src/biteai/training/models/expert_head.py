"""What the expert learns: a correction to SigLIP's zero-shot logits, from frozen features."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from biteai.training.models.foundation import TextPrior
from biteai.training.models.linear_probe import fit_correction

PRIOR_WEIGHT = 0.7
# Strong, because a freer head learns who published a photo rather than what bit.
PENALTY = 7e-4
MAX_ANCHORS = 2000


class GaussianKernel(nn.Module):
    """Describes features by their nearness to anchors, so that a linear layer on it is a kernel machine (Nystroem)."""

    anchors: Tensor
    whitening: Tensor

    def __init__(self, anchors: Tensor) -> None:
        super().__init__()
        self.register_buffer("anchors", anchors)
        values, vectors = torch.linalg.eigh(self.nearness(anchors))
        # Copies of a photo give values near zero, which would magnify the rounding of the export.
        self.register_buffer("whitening", vectors * values.clamp(min=1e-2).rsqrt())

    def nearness(self, features: Tensor) -> Tensor:
        lengths = features.square().sum(-1, keepdim=True) + self.anchors.square().sum(-1)
        return (features @ self.anchors.T - lengths / 2).exp()

    def forward(self, features: Tensor) -> Tensor:
        return self.nearness(features) @ self.whitening


class ExpertHead(nn.Module):
    """Takes one feature tensor for each backbone."""

    centre: Tensor
    gain: Tensor

    def __init__(self, priors: dict[int, TextPrior], features: Sequence[Tensor], classes: int, kernel: bool) -> None:
        super().__init__()
        self.priors = nn.ModuleDict({str(index): prior for index, prior in priors.items()})
        flat = [feature.flatten(0, -2) for feature in features]
        # Each backbone gets the same total variance, whatever its width.
        gains = [(len(flat) * part.var(0).sum()).rsqrt().expand(part.shape[1]) for part in flat]
        self.register_buffer("centre", torch.cat([part.mean(0) for part in flat]))
        self.register_buffer("gain", torch.cat(gains))
        plain = self.join(features)[:, 0]
        self.kernel = GaussianKernel(plain[:: math.ceil(len(plain) / MAX_ANCHORS)]) if kernel else nn.Identity()
        self.linear = nn.Linear(self.kernel(plain[0]).numel(), classes)
        self.prior_weight, self.penalty = PRIOR_WEIGHT, PENALTY

    def join(self, features: Sequence[Tensor]) -> Tensor:
        return (torch.cat(list(features), dim=-1) - self.centre) * self.gain

    def prior(self, features: Sequence[Tensor]) -> Tensor | float:
        share = self.prior_weight / max(1, len(self.priors))
        return sum((share * prior(features[int(index)]) for index, prior in self.priors.items()), 0.0)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        logits: Tensor = self.linear(self.kernel(self.join(features))) + self.prior(features)
        return logits

    def fit(self, features: Sequence[Tensor], labels: Tensor, weights: Tensor) -> None:
        """Features are [photo, framing, feature], and labels [photo, class]."""
        joined, prior = self.kernel(self.join(features)), self.prior(features)
        fit_correction(self.linear, joined, prior, labels[:, None], weights[:, None], self.penalty)
