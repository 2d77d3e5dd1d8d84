"""Finds earlier copies of a photo, resized, recompressed, turned or mirrored, without scanning every row."""

import numpy as np
from PIL import Image
from sqlalchemy import Connection, select

from biteai.services.store.tables import likenesses, predictions

MAX_DISTANCE = 6
_SIDE = 32
# Cosines of the eight lowest frequencies above zero. Zero is left out: it is much the same in all photos of skin.
_COSINES = np.cos(np.pi * np.outer(np.arange(1, 9), np.arange(_SIDE) + 0.5) / _SIDE)


def perceptual_hashes(photo: Image.Image) -> list[int]:
    """A 64-bit hash for each of the eight ways to turn and mirror the photo, itself first."""
    grey = np.asarray(photo.convert("L").convert("F").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
    poses = [np.rot90(side, turns) for side in (grey, grey[:, ::-1]) for turns in range(4)]
    return [int.from_bytes(np.packbits(_COSINES @ pose @ _COSINES.T > 0).tobytes()) for pose in poses]


def join_group(connection: Connection, prediction_id: str, hashes: list[int]) -> str:
    """Indexes the photo, and returns the group of its nearest earlier copy, or a new group."""
    near = connection.execute(
        select(likenesses.c.hash, predictions.c.photo_group)
        .join_from(likenesses, predictions)
        .where(likenesses.c.band.in_([band for value in hashes for band in _bands(value)]))
        .distinct()
    )
    distances = [(min((int(other, 16) ^ value).bit_count() for value in hashes), group) for other, group in near]
    rows = [{"prediction_id": prediction_id, "band": band, "hash": f"{hashes[0]:x}"} for band in _bands(hashes[0])]
    connection.execute(likenesses.insert(), rows)
    distance, group = min(distances, default=(64, ""))
    return str(group) if distance <= MAX_DISTANCE else prediction_id


def _bands(value: int) -> list[int]:
    """Hashes within three bits of each other always share a quarter, and those within six mostly do."""
    return [quarter << 16 | (value >> 16 * quarter) & 0xFFFF for quarter in range(4)]
