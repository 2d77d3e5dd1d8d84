"""What every stage is given: the photos, where to write, and how to compute."""

from dataclasses import dataclass, field
from pathlib import Path

import torch

from biteai.training.data import Dataset


def _best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@dataclass(frozen=True)
class Job:
    dataset: Dataset
    out: Path
    work: Path
    seed: int = 0
    pretrained: bool = True
    device: torch.device = field(default_factory=_best_device)
