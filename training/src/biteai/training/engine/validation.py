"""The scores that the log shows after each epoch."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn import functional

from biteai.training.data.labels import label_indexes
from biteai.training.data.loader import DataLoader, Renderer
from biteai.training.job import Job

Classify = Callable[[Tensor], Mapping[str, Tensor]]


class Validator:
    def __init__(self, job: Job, renderer: Renderer) -> None:
        dataset, photos = job.dataset, job.dataset.skin("validation")
        self._loader, self._device = DataLoader(photos, renderer, job.work), job.device
        self._truths = {
            "species": ("logits", torch.from_numpy(label_indexes([photo.label for photo in photos], dataset.classes))),
            "pattern": (
                "pattern_logits",
                torch.from_numpy(label_indexes([photo.pattern for photo in photos], dataset.patterns)),
            ),
        }

    def score(self, classify: Classify) -> dict[str, float]:
        outputs, scores = predict(classify, self._loader, self._device), {}
        for name, (output, truth) in self._truths.items():
            if output in outputs and (known := truth >= 0).any():
                logits = outputs[output][known]
                scores[f"{name}_top1"] = float((logits.argmax(1) == truth[known]).float().mean())
                scores[f"{name}_loss"] = float(functional.cross_entropy(logits, truth[known]))
        return scores


@torch.no_grad()
def predict(classify: Classify, loader: DataLoader, device: torch.device) -> dict[str, Tensor]:
    """Each output for every photo of the loader, unaugmented."""
    batches = [classify(inputs.to(device)) for inputs in loader.plain()]
    return {name: torch.cat([batch[name].cpu() for batch in batches]) for name in (batches[0] if batches else ())}
