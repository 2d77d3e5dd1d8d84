"""Batches of views that are rendered afresh, for runs so long that cached ones would be learned by heart."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from biteai.training.data.augmentation import VIEW_SIZE
from biteai.training.data.cache import PhotoCache
from biteai.training.data.dataset import Photo, fingerprint
from biteai.training.data.loader import Batch
from biteai.training.data.views import VIEWS_VERSION, WHOLE, as_pixels, framing_of, random_view

# A checkpoint follows each epoch.
_MAX_VIEWS_PER_EPOCH = 300_000


@dataclass(frozen=True)
class StreamConfig:
    views: int
    batch_size: int
    crops: bool = True
    # How often each batch is given. Rendering is slower than a GPU, and mixing makes a repeat new.
    repeats: int = 1

    @property
    def epochs(self) -> int:
        return math.ceil(self.views / _MAX_VIEWS_PER_EPOCH)


class ViewStream:
    def __init__(self, photos: Sequence[Photo], config: StreamConfig, work: Path, device: torch.device) -> None:
        self._photos, self._config, self._on_gpu = photos, config, device.type != "cpu"
        self._cache = PhotoCache(work, f"decoded-{VIEWS_VERSION}")
        self._cache.fill(photos, lambda batch: (np.asarray(photo.load()) for photo in batch))
        self._rendered_per_epoch = math.ceil(config.views / (config.epochs * config.batch_size * config.repeats))
        self.batches_per_epoch = self._rendered_per_epoch * config.repeats
        self.fingerprint = f"{fingerprint(photos)}-{config}-{VIEWS_VERSION}"

    def epoch(self, weights: NDArray[np.float32] | None, random: np.random.Generator) -> Iterator[Batch]:
        chances = None if weights is None else weights.astype(np.float64) / weights.sum(dtype=np.float64)
        order = random.choice(len(self._photos), (self._rendered_per_epoch, self._config.batch_size), p=chances)
        batches = torch.utils.data.DataLoader(
            list(zip(order, random.spawn(len(order)), strict=True)),  # type: ignore[arg-type, var-annotated]
            batch_size=None,
            collate_fn=self._render,
            num_workers=(os.cpu_count() or 1) - 1 if self._on_gpu else 0,
            pin_memory=self._on_gpu,
        )
        for batch in batches:
            yield from [batch] * self._config.repeats

    def _render(self, draw: Sequence[Any]) -> Batch:
        rows, random = draw
        framings = np.array([framing_of(number) if self._config.crops else WHOLE for number in range(len(rows))])
        views = (
            random_view(Image.fromarray(self._cache.load(self._photos[row])), framing, random)
            for row, framing in zip(rows, framings.tolist(), strict=True)
        )
        return Batch(*map(torch.from_numpy, (as_pixels(views, VIEW_SIZE), rows, framings)))
