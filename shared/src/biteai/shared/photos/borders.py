"""Plain bars around a photo, as in a screenshot, are not part of it."""

from collections.abc import Callable, Iterable
from typing import cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from biteai.shared.photos.normalizing import normalize_photo
from biteai.shared.schemas.settings import BorderLimits

Box = tuple[int, int, int, int]
# Gives one photo, at most so many pixels on its long side.
PhotoLoader = Callable[[int], Image.Image]


BORDER_LIMITS = BorderLimits(flat=3, tolerance=14, icon=0.06, least_kept=0.5)


def load_trimmed(load: PhotoLoader, size: int) -> Image.Image:
    """The photo inside any bars. If they took up much of it, it is loaded again with more pixels."""
    framed = load(size)
    photo = trim_borders(framed)
    kept = max(photo.size) / max(framed.size)
    if kept > 0.75 or max(framed.size) < 0.9 * size:
        return photo
    return normalize_photo(trim_borders(load(round(size / max(kept, 0.5)))), size)


def content_box(photo: Image.Image) -> Box:
    """Left, top, right and bottom of what lies inside the bars."""
    if not _has_flat_edge(photo):
        return 0, 0, photo.width, photo.height
    pixels = np.asarray(photo)
    top, bottom = _content_span(pixels)
    left, right = _content_span(pixels[top:bottom].swapaxes(0, 1))
    # Something small on a plain ground, such as a tick on paper, is framed as its photographer meant.
    if max((right - left) / photo.width, (bottom - top) / photo.height) < BORDER_LIMITS.least_kept:
        return 0, 0, photo.width, photo.height
    return left, top, right, bottom


def trim_borders(photo: Image.Image) -> Image.Image:
    box = content_box(photo)
    return photo if box == (0, 0, *photo.size) else photo.crop(box)


def _has_flat_edge(photo: Image.Image) -> bool:
    """Most photos have none, and their corners alone show that."""
    right, bottom, pixels = photo.width - 1, photo.height - 1, photo.load()
    assert pixels is not None
    for edge in ((0, 0, right, 0), (0, bottom, right, bottom), (0, 0, 0, bottom), (right, 0, right, bottom)):
        ends = cast(tuple[tuple[int, ...], ...], (pixels[edge[:2]], pixels[edge[2:]]))
        if _is_flat(zip(*ends, strict=True)):
            line = photo.crop((*edge[:2], edge[2] + 1, edge[3] + 1))
            if _is_flat(cast(Iterable[tuple[int, int]], line.getextrema())):
                return True
    return False


def _is_flat(extremes: Iterable[tuple[int, ...]]) -> bool:
    return all(abs(one - other) <= BORDER_LIMITS.flat for one, other in extremes)


def _content_span(lines: NDArray[np.uint8]) -> tuple[int, int]:
    colours = [edge[0] for edge in (lines[0], lines[-1]) if np.ptp(edge, axis=0).max() <= BORDER_LIMITS.flat]
    if not colours:
        return 0, len(lines)
    differences = [np.abs(lines.astype(np.int16) - colour).max(axis=(1, 2)) for colour in colours]
    busy = np.min(differences, axis=0) > BORDER_LIMITS.tolerance
    runs = np.flatnonzero(np.diff(busy, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[runs[:, 1] - runs[:, 0] > BORDER_LIMITS.icon * len(lines)]
    return (int(runs[0, 0]), int(runs[-1, 1])) if len(runs) else (0, len(lines))
