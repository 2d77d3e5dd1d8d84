"""Photos that no model could read. Nothing here depends on hue, so no skin tone counts as poor quality."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from biteai.shared.schemas.settings import QualityLimits

Flaw = Literal["tiny", "blank", "blurred"]
QUALITY_SIDE = 112
_COLOUR_SIDE = 28


# Each lies well under every training photo, also when its skin is darkened.
LIMITS = QualityLimits(long_side=56, short_side=24, contrast=1.2, highlight=14, sharpness=0.55, rounding_noise=0.4)


def find_flaw(photo: Image.Image) -> Flaw | None:
    if max(photo.size) < LIMITS.long_side or min(photo.size) < LIMITS.short_side:
        return "tiny"
    grey = np.asarray(
        photo.convert("L").resize((QUALITY_SIDE, QUALITY_SIDE), Image.Resampling.BILINEAR).convert("F").reduce(2)
    )
    if _mean_square(grey - grey.mean()) < LIMITS.contrast**2 or grey.max() < LIMITS.highlight:
        return "blank"
    # Curvature over slope: blur lowers the ratio, and brightness cancels out of it.
    across, down = grey[:, 1:] - grey[:, :-1], grey[1:] - grey[:-1]
    curvature = _mean_square(across[1:-1, 1:] - across[1:-1, :-1] + down[1:, 1:-1] - down[:-1, 1:-1])
    slope = _mean_square(across) + _mean_square(down)
    return "blurred" if curvature - LIMITS.rounding_noise < LIMITS.sharpness**2 * slope else None


def has_colour(photo: Image.Image) -> bool:
    """In grey, a faint rash looks like healthy skin."""
    # One cell settles it for most photos. With room to spare, since alone it may be rounded another way.
    width, height = photo.size
    middle = (width / 2, height / 2, width / 2 + width / _COLOUR_SIDE, height / 2 + height / _COLOUR_SIDE)
    if _any_coloured(photo.resize((1, 1), Image.Resampling.BOX, middle), 2 * LIMITS.chroma):
        return True
    return _any_coloured(photo.resize((_COLOUR_SIDE, _COLOUR_SIDE), Image.Resampling.BOX), LIMITS.chroma)


def _any_coloured(cells: Image.Image, chroma: int) -> bool:
    levels = cells.tobytes()
    colours = zip(levels[::3], levels[1::3], levels[2::3], strict=True)
    return any(max(abs(red - green), abs(green - blue)) > chroma for red, green, blue in colours)


def _mean_square(values: NDArray[np.float32]) -> float:
    return float(np.vdot(values, values)) / values.size
