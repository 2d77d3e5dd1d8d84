"""Photos that no model could read. Nothing here depends on hue, so no skin tone counts as poor quality."""

from typing import Literal

import numpy as np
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
    if grey.std() < LIMITS.contrast or grey.max() < LIMITS.highlight:
        return "blank"
    # Curvature over slope: blur lowers the ratio, and brightness cancels out of it.
    across, down = np.diff(grey, axis=1), np.diff(grey, axis=0)
    curvature = np.square(np.diff(across, axis=1)[1:-1] + np.diff(down, axis=0)[:, 1:-1]).mean()
    slope = np.square(across).mean() + np.square(down).mean()
    return "blurred" if curvature - LIMITS.rounding_noise < LIMITS.sharpness**2 * slope else None


def has_colour(photo: Image.Image) -> bool:
    """In grey, a faint rash looks like healthy skin."""
    pixels = np.asarray(photo.resize((_COLOUR_SIDE, _COLOUR_SIDE), Image.Resampling.BOX), np.int16)
    return bool(np.abs(pixels[..., 1:] - pixels[..., :-1]).max() > LIMITS.chroma)
