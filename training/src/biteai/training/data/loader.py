"""Batches of views. Rendering a view costs about as much as training on it, so runs share a cache of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from biteai.training.data.cache import PhotoCache
from biteai.training.data.dataset import Photo, fingerprint
from biteai.training.data.views import VIEWS_VERSION, as_pixels, framing_of, views_of

BATCH_SIZE = 32


class Batch(NamedTuple):
    # Pixels, or what frozen layers made of them.
    inputs: Tensor
    rows: Tensor
    framings: Tensor

    def to(self, device: torch.device) -> Batch:
        return Batch(*(part.to(device) for part in self))


@dataclass(frozen=True)
class Renderer:
    # Names whatever decides the result, apart from the photo.
    key: str
    views: int
    render: Callable[[Photo], NDArray[Any]]
    # If set, each draw is also a square of this side from anywhere in the view, mirrored and turned at random.
    crop: int | None = None
    # This share of the draws is view 0, beyond its turn. Altered views alone cost accuracy on ordinary photos.
    plain_share: float = 0

    @classmethod
    def of_pixels(cls, size: int, views: int = 1) -> Self:
        rendered, crop, plain_share = (size * 10 // 9, size, 0.35) if views > 1 else (size, None, 0)
        return cls(
            f"pixels-{rendered}", views, lambda photo: as_pixels(views_of(photo, views), rendered), crop, plain_share
        )


class DataLoader:
    def __init__(self, photos: Sequence[Photo], renderer: Renderer, work: Path) -> None:
        self._photos, self._renderer = photos, renderer
        self._cache = PhotoCache(work, f"{renderer.key}-{renderer.views}-{VIEWS_VERSION}")
        self._cache.fill(photos, lambda batch: map(renderer.render, batch))
        self.fingerprint = f"{fingerprint(photos)}-{self._cache.folder.name}"
        self.batches_per_epoch = math.ceil(len(photos) / BATCH_SIZE)

    def views(self, photo: Photo) -> Tensor:
        return torch.from_numpy(self._cache.load(photo))

    def epoch(self, weights: NDArray[np.float32] | None, random: np.random.Generator) -> Iterator[Batch]:
        """About as many views as there are photos."""
        shape = self.batches_per_epoch, BATCH_SIZE
        if weights is None:
            order = np.resize(random.permutation(len(self._photos)), shape)
        else:
            order = random.choice(len(weights), shape, p=weights.astype(np.float64) / weights.sum(dtype=np.float64))
        for rows in order:
            numbers = random.integers(self._renderer.views, size=BATCH_SIZE)
            if self._renderer.plain_share:
                numbers[random.random(BATCH_SIZE) < self._renderer.plain_share] = 0
            views = [self._cache.load(self._photos[row], "r")[n] for row, n in zip(rows.tolist(), numbers, strict=True)]
            if side := self._renderer.crop:
                views = [_crop_and_turn(view, side, random) for view in views]
            framings = np.array([framing_of(number) for number in numbers.tolist()])
            yield Batch(*map(torch.from_numpy, (np.ascontiguousarray(np.stack(views)), rows, framings)))

    def plain(self) -> Iterator[Tensor]:
        """Every photo in order, unaugmented."""
        for start in range(0, len(self._photos), BATCH_SIZE):
            photos = self._photos[start : start + BATCH_SIZE]
            yield torch.from_numpy(np.stack([self._cache.load(photo, "r")[0] for photo in photos]))


def _crop_and_turn(view: NDArray[Any], side: int, random: np.random.Generator) -> NDArray[Any]:
    top, left = random.integers(len(view) - side + 1, size=2)
    square = view[top : top + side, left : left + side]
    return np.rot90(square[:, :: random.choice([1, -1])], int(random.integers(4)))
