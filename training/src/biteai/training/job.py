"""What every stage is given: the photos, where to write, and how to compute."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import torch

from biteai.training.data.dataset import Dataset


def _best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@dataclass(frozen=True)
class Job:
    dataset: Dataset
    out: Path
    work: Path
    seed: int = 0
    pretrained: bool = True
    # Replaces the length of each of the recipe's schedules.
    epochs: int | None = None
    device: torch.device = field(default_factory=_best_device)

    @property
    def has_bfloat16(self) -> bool:
        """Where the hardware has it, large networks run several times faster."""
        return self.device.type == "cuda" or bool(torch.cpu._is_avx512_bf16_supported())

    def on_originals(self) -> Job:
        return replace(self, dataset=self.dataset.originals())
