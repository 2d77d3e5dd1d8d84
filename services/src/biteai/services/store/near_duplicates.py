"""Finds earlier copies of a photo, in a time that does not grow with the store."""

from sqlalchemy import Connection, bindparam, select, union_all

from biteai.services.store.tables import likenesses, predictions
from biteai.shared.photos.perceptual_hash import MAX_DISTANCE, bands, distance

# A photo that is sent again and again fills its four bands. A few of its copies are enough to find its group, and
# another photo that shares one of those bands has three more to be found by.
_MOST_PER_BAND = 64
_GROUPING_LOCK = 0x62697466
# Four bands for each of eight poses.
_LOOKUPS = [
    select(likenesses.c.prediction_id, likenesses.c.hash)
    .where(likenesses.c.band == bindparam(f"band{number}"))
    .limit(_MOST_PER_BAND)
    .subquery()
    for number in range(32)
]
_NEIGHBOURS = union_all(*map(select, _LOOKUPS))


def join_group(connection: Connection, prediction_id: str, hashes: list[int]) -> str:
    """Indexes the photo, and returns the group of its nearest earlier copy, or a new group."""
    if connection.dialect.name != "sqlite":
        # Until the commit, so that copies that arrive together see each other. SQLite has one writer anyway.
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_GROUPING_LOCK}, 0)")
    wanted = (band for value in hashes for band in bands(value))
    found = connection.execute(_NEIGHBOURS, {f"band{number}": band for number, band in enumerate(wanted)}).all()
    rows = [{"prediction_id": prediction_id, "band": band, "hash": f"{hashes[0]:x}"} for band in bands(hashes[0])]
    connection.execute(likenesses.insert(), rows)
    for bits, other_id in sorted({(distance(hashes, int(other, 16)), other_id) for other_id, other in found}):
        if bits > MAX_DISTANCE:
            break
        # It may have been withdrawn just now.
        if group := connection.scalar(select(predictions.c.photo_group).where(predictions.c.id == other_id)):
            return str(group)
    return prediction_id


def shows_another_picture(connection: Connection, prediction_id: str, hashes: list[int]) -> bool:
    """Whether the photo that is kept under this id is not the one with these hashes."""
    kept = connection.scalar(select(likenesses.c.hash).where(likenesses.c.prediction_id == prediction_id).limit(1))
    return kept is not None and distance(hashes, int(kept, 16)) > MAX_DISTANCE
