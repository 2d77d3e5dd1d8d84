"""Withdrawal by a donor, and expiry."""

import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, RowMapping, exists, select

from biteai.services.store.database import DatabaseUnavailableError, insert_for, lock_ids
from biteai.services.store.photo_store import PhotoStoreUnavailableError
from biteai.services.store.store import Store
from biteai.services.store.tables import loose_photos, predictions, tombstones
from biteai.shared.errors import UnauthorizedError
from biteai.shared.schemas.predictions import DonationState, DonationStatus
from biteai.shared.withdrawal import prediction_id_of, sha256_hex

TOMBSTONE_LIFETIME = timedelta(days=30)
# Anyone can leave one, so past this the oldest go early. They take about 70 MB.
MAX_TOMBSTONES = 500_000
_SWEEP_BATCH = 500


def withdraw(store: Store, prediction_id: str, delete_token: str) -> DonationStatus:
    """`not_stored` if there was nothing to erase. What is left `erasing`, a repeat or the sweep finishes."""
    try:
        return _withdraw(store, prediction_id, delete_token)
    except DatabaseUnavailableError as error:
        if not store.room.free_ballast(error):
            raise
        return _withdraw(store, prediction_id, delete_token)


def _withdraw(store: Store, prediction_id: str, delete_token: str) -> DonationStatus:
    own_id = _well_formed(prediction_id)
    with store.database.write() as connection:
        lock_ids(connection, [own_id])
        found = _own_row(connection, own_id, delete_token) is not None
        if found or prediction_id_of(delete_token) == own_id:
            tombstone = {"id": own_id, "expires_at": datetime.now(UTC) + TOMBSTONE_LIFETIME}
            connection.execute(insert_for(connection.dialect.name, tombstones).on_conflict_do_nothing(), tombstone)
        _delete_rows(connection, predictions.c.id == own_id)
        loose = connection.execute(select(loose_photos).where(_is_photo_of(own_id))).all()
        store_id = store.database.read_store_id(connection)

    # The others are still being written, and their writer or the sweep erases them.
    due = [photo.key for photo in loose if photo.erase_after <= datetime.now(UTC)]
    state: DonationState = "erasing" if len(due) < len(loose) else "erased" if found or due else "not_stored"
    try:
        discard_photos(store, due)
    except PhotoStoreUnavailableError:
        state = "erasing"
    return DonationStatus(id=prediction_id, store_id=store_id, state=state)


def status(store: Store, prediction_id: str, delete_token: str) -> DonationStatus:
    own_id = _well_formed(prediction_id)
    state: DonationState
    with store.database.read() as connection:
        if row := _own_row(connection, own_id, delete_token):
            state = "stored" if row["photo_key"] else "not_stored"
        elif connection.scalar(select(exists().where(_is_photo_of(own_id)))):
            state = "erasing"
        else:
            state = "erased" if connection.scalar(select(exists().where(tombstones.c.id == own_id))) else "not_stored"
        return DonationStatus(id=prediction_id, store_id=store.database.read_store_id(connection), state=state)


def sweep(store: Store, now: datetime | None = None) -> None:
    """Erases what has expired and what crashes left. Any number of replicas may run it at once."""
    now, columns, config = now or datetime.now(UTC), predictions.c, store.config
    expired = [
        columns.state.is_(None) & (columns.created_at < now - timedelta(config.prediction_days)),
        (columns.state == "rejected") & (columns.reviewed_at < now - timedelta(config.rejected_days)),
    ]
    if config.photo_days:
        expired.append(columns.state.is_not(None) & (columns.created_at < now - timedelta(config.photo_days)))
    for condition in expired:
        count = _SWEEP_BATCH
        while count == _SWEEP_BATCH:
            with store.database.write() as connection:
                count = _delete_rows(connection, condition, skip_locked=True)
    with store.database.read() as connection:
        newest_first = select(tombstones.c.expires_at).order_by(tombstones.c.expires_at.desc())
        surplus = connection.scalar(newest_first.offset(MAX_TOMBSTONES).limit(1))
    with store.database.write() as connection:
        connection.execute(tombstones.delete().where(tombstones.c.expires_at <= max(now, surplus or now)))
        store.database.read_store_id(connection)
    while keys := _due_photos(store, max(now, datetime.now(UTC))):
        discard_photos(store, keys)
    store.database.forget_erased()
    store.room.keep_ballast()


def discard_photos(store: Store, keys: Sequence[str]) -> None:
    """Erases loose photos, then the notes of them."""
    for key in keys:
        store.photos.delete(key)
    if keys:
        with store.database.write() as connection:
            connection.execute(loose_photos.delete().where(loose_photos.c.key.in_(keys)))


def _well_formed(prediction_id: str) -> str:
    """Anything else, such as a NUL that PostgreSQL would refuse, becomes an id that nothing has."""
    return prediction_id if re.fullmatch("[0-9a-f]{32}", prediction_id) else ""


def _own_row(connection: Connection, prediction_id: str, delete_token: str) -> RowMapping | None:
    columns = predictions.c
    query = select(columns.delete_hash, columns.photo_key).where(columns.id == prediction_id)
    row = connection.execute(query).mappings().first()
    if row and not secrets.compare_digest(row["delete_hash"], sha256_hex(delete_token)):
        raise UnauthorizedError("That is not this prediction's delete token.")
    return row


def _is_photo_of(prediction_id: str) -> ColumnElement[bool]:
    return loose_photos.c.key.startswith(f"{prediction_id}-")


def _due_photos(store: Store, now: datetime) -> Sequence[str]:
    with store.database.read() as connection:
        due = select(loose_photos.c.key).where(loose_photos.c.erase_after <= now).limit(_SWEEP_BATCH)
        return connection.scalars(due).all()


def _delete_rows(connection: Connection, condition: ColumnElement[bool], skip_locked: bool = False) -> int:
    """Deletes one batch, whose photos become loose. It selects first, since SQLite before 3.35 has no RETURNING."""
    batch = select(predictions.c.number, predictions.c.photo_key).where(condition).limit(_SWEEP_BATCH)
    rows = connection.execute(batch.with_for_update(skip_locked=skip_locked)).all()
    if rows:
        connection.execute(predictions.delete().where(predictions.c.number.in_([row.number for row in rows])))
    if loose := [{"key": row.photo_key, "erase_after": datetime.now(UTC)} for row in rows if row.photo_key]:
        connection.execute(loose_photos.insert(), loose)
    return len(rows)
