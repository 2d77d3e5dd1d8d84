"""What the expert made of each photo, kept beside its bundle so that distilling never has to run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from biteai.shared.errors import SetupError
from biteai.training.batches import Batch
from biteai.training.data import Photo

_FILE = "lessons.npz"


@dataclass(frozen=True)
class Lessons:
    """Each is [photo, view, value]. The last view is the mean of the others, and stands for those not seen."""

    logits: Tensor
    embeddings: Tensor

    def about(self, batch: Batch) -> "Lessons":
        views = batch.views.clamp(max=self.logits.shape[1] - 1)
        return Lessons(self.logits[batch.rows, views], self.embeddings[batch.rows, views])

    def save(self, folder: Path, photos: Sequence[Photo], classes: list[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        digests = [photo.digest for photo in photos]
        np.savez(folder / _FILE, digests=digests, classes=classes, logits=self.logits, embeddings=self.embeddings)

    @classmethod
    def load(cls, folder: Path, photos: Sequence[Photo], classes: list[str], device: torch.device) -> Self:
        cure = f"Run `biteai-train expert --out {folder}` with the same --data first."
        if not (folder / _FILE).exists():
            raise SetupError(f"{folder} holds no expert. {cure}")
        with np.load(folder / _FILE) as saved:
            row_of = {digest: row for row, digest in enumerate(saved["digests"])}
            if saved["classes"].tolist() != classes or any(photo.digest not in row_of for photo in photos):
                raise SetupError(f"The expert in {folder} was built from other photos or classes. {cure}")
            rows = [row_of[photo.digest] for photo in photos]
            return cls(*(torch.from_numpy(saved[key][rows]).to(device) for key in ("logits", "embeddings")))
