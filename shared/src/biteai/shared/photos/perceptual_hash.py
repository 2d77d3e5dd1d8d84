"""A hash that stays nearly the same when a photo is resized, recompressed, turned or mirrored."""

import numpy as np
from PIL import Image

MAX_DISTANCE = 6
_SIDE = 32
# Cosines of the eight lowest frequencies above zero. Zero is left out: it is much the same in all photos of skin.
_COSINES = np.cos(np.pi * np.outer(np.arange(1, 9), np.arange(_SIDE) + 0.5) / _SIDE)


def perceptual_hashes(photo: Image.Image) -> list[int]:
    """A 64-bit hash for each of the eight ways to turn and mirror the photo, itself first."""
    grey = np.asarray(photo.convert("L").convert("F").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
    poses = [np.rot90(side, turns) for side in (grey, grey[:, ::-1]) for turns in range(4)]
    return [int.from_bytes(np.packbits(_COSINES @ pose @ _COSINES.T > 0).tobytes()) for pose in poses]


def distance(poses: list[int], other: int) -> int:
    return min((other ^ pose).bit_count() for pose in poses)


def bands(value: int) -> list[int]:
    """Keys to look a hash up by. Hashes within three bits always share one, and those within six mostly do."""
    return [quarter << 16 | (value >> 16 * quarter) & 0xFFFF for quarter in range(4)]
