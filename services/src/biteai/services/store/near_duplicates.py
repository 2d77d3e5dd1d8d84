"""Finds earlier copies of a photo without scanning every row."""

from sqlalchemy import Connection, select

from biteai.services.store.tables import likenesses, predictions
from biteai.shared.photos.perceptual_hash import MAX_DISTANCE, bands, distance


def join_group(connection: Connection, prediction_id: str, hashes: list[int]) -> str:
    """Indexes the photo, and returns the group of its nearest earlier copy, or a new group."""
    near = connection.execute(
        select(likenesses.c.hash, predictions.c.photo_group)
        .join_from(likenesses, predictions)
        .where(likenesses.c.band.in_([band for value in hashes for band in bands(value)]))
        .distinct()
    )
    bits, group = min(((distance(hashes, int(other, 16)), group) for other, group in near), default=(64, ""))
    rows = [{"prediction_id": prediction_id, "band": band, "hash": f"{hashes[0]:x}"} for band in bands(hashes[0])]
    connection.execute(likenesses.insert(), rows)
    return str(group) if bits <= MAX_DISTANCE else prediction_id


def shows_another_picture(connection: Connection, prediction_id: str, hashes: list[int]) -> bool:
    """Whether the photo that is kept under this id is not the one with these hashes."""
    kept = connection.scalar(select(likenesses.c.hash).where(likenesses.c.prediction_id == prediction_id).limit(1))
    return kept is not None and distance(hashes, int(kept, 16)) > MAX_DISTANCE
