"""Views rendered once to a file, then drawn from it in balanced batches."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from biteai.training.data import Photo, fingerprint
from biteai.training.progress import track
from biteai.training.views import VIEWS_VERSION, views_of

BATCH_SIZE = 32


class Batch(NamedTuple):
    pixels: Tensor
    rows: Tensor
    views: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device) for part in self))


class ViewBank:
    """Rendering a view costs about as much as training on it, so each is rendered once and reused, turned."""

    def __init__(self, photos: Sequence[Photo], size: int, views: int, work: Path) -> None:
        self.fingerprint = f"{fingerprint(photos)}-{size}-{views}-{VIEWS_VERSION}"
        path = work / "views" / f"{self.fingerprint}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}.partial")
            pixels = np.lib.format.open_memmap(partial, "w+", np.uint8, (len(photos), views, size, size, 3))
            for row, photo in enumerate(track(photos, "Rendering views")):
                pixels[row] = views_of(photo, range(views), size)
            del pixels
            partial.replace(path)
        self.pixels = np.load(path, mmap_mode="r")
        self.batches_per_epoch = math.ceil(len(photos) / BATCH_SIZE)

    def draw(self, weights: NDArray[np.float32], random: np.random.Generator) -> Iterator[Batch]:
        """One epoch: about as many views as there are photos."""
        chances = weights.astype(np.float64) / weights.sum(dtype=np.float64)
        for rows in random.choice(len(chances), (self.batches_per_epoch, BATCH_SIZE), p=chances):
            views = random.integers(self.pixels.shape[1], size=BATCH_SIZE)
            turned = [
                np.rot90(view[:, :: random.choice([1, -1])], int(random.integers(4)))
                for view in self.pixels[rows, views]
            ]
            yield Batch(*map(torch.from_numpy, (np.ascontiguousarray(np.stack(turned)), rows, views)))

    def plain(self) -> Iterator[Tensor]:
        """Every photo in order, unaugmented."""
        for start in range(0, len(self.pixels), BATCH_SIZE):
            yield torch.tensor(self.pixels[start : start + BATCH_SIZE, 0])
