"""Statistics of the training photos' descriptors. Fine-tuning can draw from them, so as not to forget the photos."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle, ModelEntry, ReplayFile
from biteai.training.data.dataset import Photo

# A mean of fewer would say too much about one person's photo.
MIN_PHOTOS = 5
_RANK = 48
_TENSORS = ("counts", "means", "axes", "residual")


@dataclass(frozen=True)
class ReplayStatistics:
    """A Gaussian for each pair of label and pattern. All share one covariance: a few axes, plus a diagonal."""

    labels: list[str]
    patterns: list[str]
    counts: Tensor
    means: Tensor
    axes: Tensor
    residual: Tensor

    @classmethod
    def of(cls, photos: Sequence[Photo], descriptors: Tensor) -> Self | None:
        cells = defaultdict(list)
        for row, photo in enumerate(photos):
            cells[photo.label, photo.pattern].append(row)
        kept = {
            cell: descriptors[rows] for cell, rows in sorted(cells.items()) if any(cell) and len(rows) >= MIN_PHOTOS
        }
        if not kept:
            return None
        deviations = torch.cat([rows - rows.mean(0) for rows in kept.values()])
        _, spreads, directions = torch.linalg.svd(deviations / len(deviations) ** 0.5, full_matrices=False)
        axes = (spreads[:, None] * directions)[: min(_RANK, len(deviations) // MIN_PHOTOS)]
        return cls(
            labels=[label for label, _ in kept],
            patterns=[pattern for _, pattern in kept],
            counts=torch.tensor([float(len(rows)) for rows in kept.values()]),
            means=torch.stack([rows.mean(0) for rows in kept.values()]),
            axes=axes,
            residual=(deviations.square().mean(0) - axes.square().sum(0)).clamp(min=0).sqrt(),
        )

    def joined(self, other: ReplayStatistics | None) -> Self:
        """With the other's Gaussians too, under this covariance."""
        if other is None:
            return self
        counts, means = torch.cat([self.counts, other.counts]), torch.cat([self.means, other.means])
        return replace(
            self, labels=self.labels + other.labels, patterns=self.patterns + other.patterns, counts=counts, means=means
        )

    def draw_cells(self, count: int) -> Tensor:
        """Each by the root of its size, so that rare ones are remembered too."""
        return torch.multinomial(self.counts.sqrt(), count, replacement=True)

    def sample(self, cells: Tensor) -> Tensor:
        """A made-up descriptor for each index in `cells`."""
        means = self.means[cells]
        return means + torch.randn(len(cells), len(self.axes)) @ self.axes + torch.randn_like(means) * self.residual

    def save(self, path: Path) -> ReplayFile:
        means, axes, residual = (tensor.half() for tensor in (self.means, self.axes, self.residual))
        cells = {"labels": self.labels, "patterns": self.patterns, "counts": self.counts.tolist()}
        np.savez_compressed(path, allow_pickle=False, means=means, axes=axes, residual=residual, **cells)
        return ReplayFile(name=path.name, sha256=hashlib.sha256(path.read_bytes()).hexdigest())

    @classmethod
    def load(cls, bundle: Bundle, entry: ModelEntry) -> Self:
        if entry.replay is None:
            raise SetupError(f"The {entry.name} in {bundle.folder} has no replay statistics. Train it again.")
        path = bundle.folder / entry.replay.name
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != entry.replay.sha256:
            raise SetupError(f"{path} is missing or does not match its checksum. Restore or rebuild the bundle.")
        with np.load(path) as saved:
            tensors = (torch.from_numpy(saved[name]).float() for name in _TENSORS)
            return cls(saved["labels"].tolist(), saved["patterns"].tolist(), *tensors)
