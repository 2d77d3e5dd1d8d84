"""What a network should answer for each photo: its labels and, given an expert, its soft targets."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from biteai.shared.inference.verdict import CLEAR
from biteai.training.data.dataset import NOT_SKIN, Dataset, Photo
from biteai.training.data.labels import own_labels, soft_labels, soft_patterns
from biteai.training.data.loader import Batch
from biteai.training.data.views import FRAMINGS
from biteai.training.engine.soft_targets import SoftTargets

# The label's share of a pattern target, by framing. The rest is the expert's, who saw the crop itself.
_LABEL_SHARES = (0.6, 0.3, 0.4)


class Targets(NamedTuple):
    """Each is [photo, framing, value], or [photo, value] for a batch. A row of zeros teaches nothing."""

    labels: Tensor
    patterns: Tensor
    is_skin: Tensor
    expert_logits: Tensor
    expert_embeddings: Tensor

    def of(self, batch: Batch) -> Targets:
        return Targets(*(table[batch.rows, batch.framings] for table in self))


def build_targets(
    photos: Sequence[Photo], dataset: Dataset, expert: SoftTargets | None, as_filed: bool, device: torch.device
) -> Targets:
    def for_each_framing(table: Tensor) -> Tensor:
        return table[:, None].expand(-1, len(FRAMINGS), -1)

    is_skin = for_each_framing(torch.tensor([[float(photo.label != NOT_SKIN)] for photo in photos]))
    labels = for_each_framing(torch.from_numpy((own_labels if as_filed else soft_labels)(photos, dataset.classes)))
    patterns = for_each_framing(torch.from_numpy(soft_patterns(photos, dataset.patterns)))
    if expert and dataset.patterns:
        patterns = blend_patterns(patterns, expert.pattern_logits, dataset.patterns, torch.tensor(_LABEL_SHARES))
    taught = (expert.logits, expert.embeddings) if expert else (labels[..., :0],) * 2
    return Targets(*(table.to(device) for table in (labels, patterns * is_skin, is_skin, *taught)))


def blend_patterns(labelled: Tensor, logits: Tensor, patterns: list[str], label_shares: Tensor) -> Tensor:
    """No crop of a photo with a mark is taught as clear, since a bite that fills the frame can look like bare skin."""
    is_clear = torch.tensor([pattern == CLEAR for pattern in patterns])
    has_label = labelled.sum(-1, keepdim=True) > 0
    barred = is_clear & has_label & (labelled == 0)
    opinions = logits.masked_fill(barred, -torch.inf).softmax(-1)
    return torch.lerp(opinions, labelled, label_shares[:, None]) * has_label
