"""What the expert made of each photo, kept beside its bundle so that distilling never has to run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from biteai.shared.errors import SetupError
from biteai.shared.files import atomic_write
from biteai.training.data.dataset import NOT_SKIN, Dataset, Photo

_FILE = "soft-targets.npz"


@dataclass(frozen=True)
class SoftTargets:
    """Each is [photo, framing, value]."""

    logits: Tensor
    pattern_logits: Tensor
    embeddings: Tensor

    def save(self, folder: Path, photos: Sequence[Photo], dataset: Dataset) -> None:
        with atomic_write(folder / _FILE) as file:
            digests = [photo.digest for photo in photos]
            np.savez(file, digests=digests, names=dataset.classes + dataset.patterns, **vars(self))

    @classmethod
    def load(cls, folder: Path, photos: Sequence[Photo], dataset: Dataset) -> Self:
        """The rows of photos that are not skin mean nothing."""
        cure = f"Run `biteai-train expert --out {folder}` with the same --data first."
        if not (folder / _FILE).exists():
            raise SetupError(f"{folder} holds no expert. {cure}")
        with np.load(folder / _FILE) as saved:
            row_of = {digest: row for row, digest in enumerate(saved["digests"])}
            unknown = any(photo.digest not in row_of and photo.label != NOT_SKIN for photo in photos)
            if unknown or saved["names"].tolist() != dataset.classes + dataset.patterns:
                raise SetupError(f"The expert in {folder} was built from other photos or classes. {cure}")
            rows = [row_of.get(photo.digest, 0) for photo in photos]
            return cls(*(torch.from_numpy(saved[key][rows]) for key in ("logits", "pattern_logits", "embeddings")))
