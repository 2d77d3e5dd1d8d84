"""Saves predictions and their photos, unless they have been withdrawn."""

import secrets
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache

from PIL import Image
from sqlalchemy import Connection, Insert, bindparam, exists, select

from biteai.services.store import near_duplicates
from biteai.services.store.database import DatabaseUnavailableError, insert_for, lock_ids
from biteai.services.store.erasure import discard_photos
from biteai.services.store.records import Record
from biteai.services.store.room import QuotaError
from biteai.services.store.store import Store
from biteai.services.store.tables import loose_photos, predictions, tombstones
from biteai.shared.errors import InvalidFieldError
from biteai.shared.photos.encoding import encode_jpeg
from biteai.shared.photos.perceptual_hash import perceptual_hashes

WRITE_GRACE = timedelta(minutes=10)


def save_rows(store: Store, records: Sequence[Record]) -> None:
    store.room.check_for_rows()
    with store.database.write() as connection:
        _insert_rows(connection, records)


def save_photo(
    store: Store, record: Record, photo: Image.Image, deadline: float, take_donation: Callable[[], bool] = lambda: True
) -> bool:
    """False if it was withdrawn, or is meant for another store.

    Past `deadline` the caller has been told that the photo is not kept, so it is not.
    Raises `QuotaError` if there is no room, or if `take_donation` says that its sender has sent enough.
    """
    key, hashes = f"{record.receipt.id}-{secrets.token_hex(4)}.jpg", perceptual_hashes(photo)
    find_row = select(predictions.c.state).where(predictions.c.id == record.receipt.id)
    with store.database.write() as connection:
        _insert_rows(connection, [record])
        row, store_id = connection.execute(find_row).first(), store.database.read_store_id(connection)
        if row and row.state:
            return _confirm_retry(connection, record, hashes)
        if row is None or record.options.store_id not in (None, store_id):
            return False
        # Only now, so that a retry of a kept photo is still told that it is stored.
        store.room.check_for_photo(connection)
        if not take_donation():
            raise QuotaError("donation_limit")
        store.room.count_photo()
        connection.execute(loose_photos.insert(), {"key": key, "erase_after": datetime.now(UTC) + WRITE_GRACE})

    store.photos.put(key, encode_jpeg(photo))
    with store.database.write() as connection:
        # Meanwhile it may have been withdrawn, or a retry on another replica may have got here first.
        row = connection.execute(find_row.with_for_update()).first()
        if row and row.state is None and time.monotonic() < deadline:
            _attach_photo(connection, record, key, hashes)
            return True
    discard_photos(store, [key])
    if row is None:
        return False
    if row.state is None:
        raise DatabaseUnavailableError("The store was too slow.")
    with store.database.read() as connection:
        return _confirm_retry(connection, record, hashes)


def _insert_rows(connection: Connection, records: Sequence[Record]) -> None:
    rows = [record.row() for record in records]
    lock_ids(connection, [record.receipt.id for record in records])
    connection.execute(_insert_unless_withdrawn(connection.dialect.name, tuple(rows[0])), rows)


@cache
def _insert_unless_withdrawn(dialect: str, columns: tuple[str, ...]) -> Insert:
    """One statement, so that tombstones cost a prediction no query of their own."""
    values = {name: bindparam(name, type_=predictions.c[name].type) for name in columns}
    row = select(*values.values()).where(~exists().where(tombstones.c.id == values["id"]))
    return insert_for(dialect, predictions).from_select(columns, row).on_conflict_do_nothing()


def _confirm_retry(connection: Connection, record: Record, hashes: list[int]) -> bool:
    """A secret, unlike an idempotency key, is not bound to the photo's bytes. "Stored" must be true of this photo."""
    if near_duplicates.shows_another_picture(connection, record.receipt.id, hashes):
        raise InvalidFieldError("withdrawal_secret: it belongs to another photo. Make a new one for each photo.")
    return True


def _attach_photo(connection: Connection, record: Record, key: str, hashes: list[int]) -> None:
    kept = predictions.update().where(predictions.c.id == record.receipt.id)
    connection.execute(
        kept.values(
            # Again, since the row may be from an earlier request with the same secret.
            **record.row(),
            state="waiting",
            photo_key=key,
            photo_group=near_duplicates.join_group(connection, record.receipt.id, hashes),
            consented=record.options.contribute,
            suggested_label=record.options.suggested_label,
            how_known=record.options.how_known,
            certainty=record.certainty(),
        )
    )
    connection.execute(loose_photos.delete().where(loose_photos.c.key == key))
