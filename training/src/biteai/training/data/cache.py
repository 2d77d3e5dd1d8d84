"""An array for each photo, computed once and kept on disk. Rendered views and backbone features both live here."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from biteai.shared.files import atomic_write
from biteai.training.data.dataset import Photo
from biteai.training.progress import track

Compute = Callable[[Sequence[Photo]], Iterable[NDArray[Any]]]
_PHOTOS_PER_CALL = 8


class PhotoCache:
    def __init__(self, work: Path, key: str) -> None:
        """`key` names whatever decides an array, apart from the photo."""
        self.folder = work / "cache" / re.sub(r"[^\w.]+", "-", key)

    def missing(self, photos: Sequence[Photo]) -> list[Photo]:
        return list({photo.digest: photo for photo in photos if not self._path(photo).exists()}.values())

    def fill(self, photos: Sequence[Photo], compute: Compute) -> None:
        missing = self.missing(photos)
        for start in track(range(0, len(missing), _PHOTOS_PER_CALL), f"Caching {self.folder.name}"):
            batch = missing[start : start + _PHOTOS_PER_CALL]
            for photo, array in zip(batch, compute(batch), strict=True):
                with atomic_write(self._path(photo), durable=False) as file:
                    np.save(file, array)

    def load(self, photo: Photo, mmap_mode: Literal["r"] | None = None) -> NDArray[Any]:
        return np.asarray(np.load(self._path(photo), mmap_mode))

    def _path(self, photo: Photo) -> Path:
        return self.folder / f"{photo.digest[:32]}.npy"
