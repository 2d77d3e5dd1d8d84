"""Trains a network's heads on donations. The trunk stays frozen, so the bundle's replay statistics stay true of it."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from biteai.shared.schemas.models import ModelSpec
from biteai.training.data.dataset import NOT_SKIN, Photo
from biteai.training.data.labels import soft_labels, soft_patterns
from biteai.training.data.views import as_pixels, framing_of, views_of
from biteai.training.engine.losses import label_loss, logit_distillation
from biteai.training.engine.targets import blend_patterns
from biteai.training.export.replay import ReplayStatistics
from biteai.training.models.attention import AttentionNet
from biteai.training.progress import track

VIEWS = 10
STEPS, BATCH_SIZE, LEARNING_RATE = 300, 64, 1e-3
# Against forgetting: the old answers to replayed descriptors, and a pull towards the old weights.
REPLAY_WEIGHT, PULL = 10.0, 0.01
# The label's share of a pattern target, by framing. The rest is the old answer: self-distillation.
LABEL_SHARES = (0.9, 0.4, 0.5)
# Species labels are mostly guesses, so the old answer keeps much of the say.
SPECIES_LABEL_SHARE = 0.3


@dataclass(frozen=True)
class Examples:
    """Descriptors, and what each head should answer to them. All are [photo, view, value]."""

    descriptors: Tensor
    targets: Mapping[str, Tensor]

    @classmethod
    @torch.no_grad()
    def of(cls, photos: Sequence[Photo], network: AttentionNet, spec: ModelSpec, learned: Sequence[str]) -> Self:
        """A head that is not in `learned`, or has no label for a photo, is taught its old answer."""
        size = spec.preprocessing.size[0]
        batches = (as_pixels(views_of(photo, VIEWS), size) for photo in track(photos, f"Reading for {spec.name}"))
        descriptors = torch.stack([network(torch.from_numpy(pixels)).descriptor for pixels in batches])
        old = network.classify(descriptors)
        targets = {head: logits.softmax(-1) for head, logits in old.items()}
        if "logits" in learned:
            labels = torch.from_numpy(soft_labels(photos, spec.classes))[:, None]
            targets["logits"] = torch.lerp(targets["logits"], labels, SPECIES_LABEL_SHARE * labels.sum(-1, True))
        if "pattern_logits" in learned and spec.pattern_head:
            patterns = spec.pattern_head.patterns
            labels = torch.from_numpy(soft_patterns(photos, patterns))[:, None]
            shares = torch.tensor(LABEL_SHARES)[[framing_of(view) for view in range(VIEWS)]]
            blended = blend_patterns(labels, old["pattern_logits"], patterns, shares)
            targets["pattern_logits"] = torch.where(labels.sum(-1, True) > 0, blended, targets["pattern_logits"])
        if "skin_logits" in targets:
            is_skin = torch.tensor([int(photo.label != NOT_SKIN) for photo in photos])
            targets["skin_logits"] = functional.one_hot(is_skin, 2).float()[:, None].expand(-1, VIEWS, -1)
        return cls(descriptors, targets)

    def where(self, chosen: Tensor) -> Examples:
        return Examples(self.descriptors[chosen], {head: table[chosen] for head, table in self.targets.items()})


def fit_heads(old: AttentionNet, examples: Examples, replay: ReplayStatistics, seed: int) -> AttentionNet:
    torch.manual_seed(seed)
    new = copy.deepcopy(old)
    weights, anchors = list(new.heads().parameters()), [weight.detach() for weight in old.heads().parameters()]
    optimizer = torch.optim.Adam(weights, LEARNING_RATE, fused=True)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    for _ in range(STEPS):
        drawn = torch.randint(len(examples.descriptors), (BATCH_SIZE,)), torch.randint(VIEWS, (BATCH_SIZE,))
        replayed = replay.sample(replay.draw_cells(2 * BATCH_SIZE))
        with torch.no_grad():
            remembered = old.classify(replayed)
        answers, recalled = new.classify(examples.descriptors[drawn]), new.classify(replayed)
        terms = [PULL * (weight - anchor).square().sum() for weight, anchor in zip(weights, anchors, strict=True)]
        for head, logits in answers.items():
            terms.append(label_loss(logits, examples.targets[head][drawn]))
            terms.append(REPLAY_WEIGHT * logit_distillation(recalled[head], remembered[head], temperature=1))
        optimizer.zero_grad()
        torch.stack(terms).sum().backward()
        optimizer.step()
        scheduler.step()
    return new
