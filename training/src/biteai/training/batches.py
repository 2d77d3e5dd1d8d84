"""Each photo's views, rendered once to a file and then drawn in batches."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from biteai.training.data import Photo, fingerprint
from biteai.training.progress import track
from biteai.training.views import VIEWS_VERSION, views_of

BATCH_SIZE = 32


class Batch(NamedTuple):
    # Pixels, or what frozen layers made of them.
    inputs: Tensor
    rows: Tensor
    views: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device) for part in self))


@dataclass(frozen=True)
class Renderer:
    # Names whatever decides the result, apart from the photo.
    key: str
    views: int
    render: Callable[[Photo], NDArray[Any]]
    # Whether a view is also mirrored and turned at random each time that it is drawn.
    turn: bool = False

    @classmethod
    def of_pixels(cls, size: int, views: int = 1) -> Self:
        return cls(f"pixels-{size}", views, lambda photo: views_of(photo, range(views), size), turn=views > 1)


class ViewBank:
    """Rendering a view costs about as much as training on it, so runs share them, photo by photo."""

    def __init__(self, photos: Sequence[Photo], renderer: Renderer, work: Path) -> None:
        folder = work / "views" / f"{renderer.key}-{renderer.views}-{VIEWS_VERSION}"
        folder.mkdir(parents=True, exist_ok=True)
        self.fingerprint = f"{fingerprint(photos)}-{folder.name}"
        self.batches_per_epoch = math.ceil(len(photos) / BATCH_SIZE)
        self._renderer = renderer
        self._files = {photo: folder / f"{photo.digest[:32]}.npy" for photo in photos}
        self._rows = [self._files[photo] for photo in photos]
        for photo, file in track(self._files.items(), "Rendering views"):
            if not file.exists():
                partial = file.with_suffix(f".{os.getpid()}.npy")
                np.save(partial, renderer.render(photo))
                partial.replace(file)

    def of(self, photo: Photo) -> Tensor:
        return torch.from_numpy(np.load(self._files[photo]))

    def draw(self, weights: NDArray[np.float32] | None, random: np.random.Generator) -> Iterator[Batch]:
        """One epoch: about as many views as there are photos."""
        shape = self.batches_per_epoch, BATCH_SIZE
        if weights is None:
            order = np.resize(random.permutation(len(self._rows)), shape)
        else:
            order = random.choice(len(weights), shape, p=weights.astype(np.float64) / weights.sum(dtype=np.float64))
        for rows in order:
            numbers = random.integers(self._renderer.views, size=BATCH_SIZE)
            views = [np.load(self._rows[row], mmap_mode="r")[n] for row, n in zip(rows, numbers, strict=True)]
            if self._renderer.turn:
                views = [np.rot90(view[:, :: random.choice([1, -1])], int(random.integers(4))) for view in views]
            yield Batch(*map(torch.from_numpy, (np.ascontiguousarray(np.stack(views)), rows, numbers)))

    def plain(self) -> Iterator[Tensor]:
        """Every photo in order, unaugmented."""
        for start in range(0, len(self._rows), BATCH_SIZE):
            files = self._rows[start : start + BATCH_SIZE]
            yield torch.from_numpy(np.stack([np.load(file, mmap_mode="r")[0] for file in files]))
