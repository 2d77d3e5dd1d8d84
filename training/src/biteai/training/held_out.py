"""The scores that the log shows after each epoch."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from biteai.training.batches import Renderer, ViewBank
from biteai.training.job import Job


class HeldOut:
    def __init__(self, job: Job, renderer: Renderer) -> None:
        classes, self._device = job.dataset.classes, job.device
        self._splits = {
            split: (ViewBank(photos, renderer, job.work), torch.tensor([classes.index(p.label) for p in photos]))
            for split in ("validation", "outside")
            if (photos := [photo for photo in job.dataset.split(split) if photo.label in classes])
        }

    def score(self, classify: Callable[[Tensor], Tensor]) -> dict[str, float]:
        scores = {}
        for split, (views, truth) in self._splits.items():
            logits = torch.cat([classify(inputs.to(self._device)).cpu() for inputs in views.plain()])
            scores[f"{split}_top1"] = float((logits.argmax(1) == truth).float().mean())
            scores[f"{split}_loss"] = float(functional.cross_entropy(logits, truth))
        return scores
