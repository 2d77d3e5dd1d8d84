"""Saving, erasing and expiring predictions and their photos.

A photo is written before the row that owns it and erased after, so no row ever points at a missing photo.
While no row owns it, it is listed in `loose_photos`, so a crash cannot leave one behind for good either.
"""

import hashlib
import json
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from PIL import Image
from sqlalchemy import ColumnElement, Connection, select

from biteai.services.config import Config
from biteai.services.store.database import Database, DatabaseUnavailableError
from biteai.services.store.likeness import join_group
from biteai.services.store.photo_store import PhotoStore, PhotoStoreUnavailableError
from biteai.services.store.tables import loose_photos, predictions
from biteai.shared.advice.rules import country_code
from biteai.shared.errors import NotFoundError, SetupError, UnauthorizedError, UnavailableError
from biteai.shared.photos.encoding import encode_jpeg
from biteai.shared.photos.perceptual_hash import perceptual_hashes
from biteai.shared.schemas.predictions import Prediction, PredictionOptions

WRITE_GRACE = timedelta(minutes=10)
_SWEEP_BATCH = 500


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


@dataclass(frozen=True)
class Receipt:
    id: str
    delete_token: str

    @classmethod
    def issue(cls, idempotency_key: str | None, install_id: str | None, upload: bytes, model: str | None) -> Self:
        """A retry gets the same receipt on any replica. Nothing is looked up, so nobody can be handed another's:
        that would take their key, their install id and the very bytes of their photo.
        """
        if idempotency_key:
            seed = json.dumps([idempotency_key, install_id, model, hashlib.sha256(upload).hexdigest()])
        else:
            seed = secrets.token_hex(32)
        return cls(digest(f"id {seed}")[:32], digest(f"delete {seed}")[:48])


@dataclass(frozen=True)
class Record:
    prediction: Prediction
    options: PredictionOptions
    receipt: Receipt
    install_id: str | None

    def row(self) -> dict[str, object]:
        prediction, now = self.prediction, datetime.now(UTC)
        return {
            "id": self.receipt.id,
            "created_at": now,
            "week": now.strftime("%G-W%V"),
            "model_name": prediction.model.name,
            "model_version": prediction.model.version,
            "status": prediction.status,
            "predicted": prediction.shortlist[0] if prediction.shortlist else prediction.status,
            "result": {label: round(prediction.probabilities[label], 3) for label in prediction.shortlist},
            "install": digest(f"install {self.install_id}")[:16] if self.install_id else None,
            "region": country_code(self.options.region),
            "delete_hash": digest(self.receipt.delete_token),
        }


class Store:
    def __init__(self, config: Config) -> None:
        self.database = Database(config)
        self.photos = PhotoStore(config)
        self._config = config
        self._insert_row = self.database.insert_if_new(predictions)

    def save_rows(self, records: Sequence[Record]) -> None:
        with self.database.write() as connection:
            # In one order everywhere, or two replicas with the same two retries could deadlock.
            connection.execute(
                self._insert_row, [record.row() for record in sorted(records, key=lambda r: r.receipt.id)]
            )

    def save_photo(self, record: Record, photo: Image.Image, deadline: float) -> None:
        """Past `deadline` the caller has been told that the photo is not kept, so it is not."""
        key = f"{record.receipt.id}-{secrets.token_hex(4)}.jpg"
        this_row = predictions.c.id == record.receipt.id
        with self.database.write() as connection:
            connection.execute(self._insert_row, record.row())
            if connection.scalar(select(predictions.c.state).where(this_row)):
                return
            connection.execute(loose_photos.insert(), {"key": key, "erase_after": datetime.now(UTC) + WRITE_GRACE})

        hashes = perceptual_hashes(photo)
        self.photos.put(key, encode_jpeg(photo))
        with self.database.write() as connection:
            # A retry on another replica may have got here first.
            row = connection.execute(select(predictions.c.state).where(this_row).with_for_update()).first()
            if row and row.state is None and time.monotonic() < deadline:
                self._attach(connection, record, key, hashes)
                return
        self._discard([key])
        if not (row and row.state):
            raise DatabaseUnavailableError("The store was too slow.")

    def erase(self, prediction_id: str, delete_token: str) -> bool:
        """False if the photo store is down. The row is gone then, and the sweep erases the photo."""
        this_row = predictions.c.id == (prediction_id if re.fullmatch("[0-9a-f]{32}", prediction_id) else "")
        with self.database.write() as connection:
            expected = connection.scalar(select(predictions.c.delete_hash).where(this_row))
            if expected is None:
                raise NotFoundError("There is no such prediction. It may have been erased, or have expired.")
            if not secrets.compare_digest(expected, digest(delete_token)):
                raise UnauthorizedError("That is not this prediction's delete token.")
            _, keys = _delete_rows(connection, this_row)
        try:
            self._discard(keys)
        except PhotoStoreUnavailableError:
            return False
        return True

    def sweep(self, now: datetime | None = None) -> None:
        """Erases what has expired and what crashes left. Any number of replicas may run it at once."""
        now, columns = now or datetime.now(UTC), predictions.c
        expired = [
            columns.state.is_(None) & (columns.created_at < now - timedelta(self._config.prediction_days)),
            (columns.state == "rejected") & (columns.reviewed_at < now - timedelta(self._config.rejected_days)),
        ]
        if self._config.photo_days:
            expired.append(columns.state.is_not(None) & (columns.created_at < now - timedelta(self._config.photo_days)))
        for condition in expired:
            batch = columns.number.in_(select(columns.number).where(condition).limit(_SWEEP_BATCH))
            count = _SWEEP_BATCH
            while count == _SWEEP_BATCH:
                with self.database.write() as connection:
                    count, _ = _delete_rows(connection, batch & condition)
        while keys := self._due_photos(max(now, datetime.now(UTC))):
            self._discard(keys)
        self.database.forget_erased()

    def check(self, patience: float) -> None:
        """Waits for several real writes in a row: SeaweedFS says that it is healthy well before it can take them."""
        deadline = time.monotonic() + patience
        while True:
            try:
                self.database.migrate()
                for key in (f"check-{number}" for number in range(8)):
                    self.photos.put(key, bytes(4096))
                    self.photos.delete(key)
                return
            except UnavailableError as error:
                if time.monotonic() > deadline:
                    raise SetupError(f"{error.detail} ({str(error.__cause__).splitlines()[0]})") from error
                time.sleep(1)

    def _attach(self, connection: Connection, record: Record, key: str, hashes: list[int]) -> None:
        kept = predictions.update().where(predictions.c.id == record.receipt.id)
        connection.execute(
            kept.values(
                state="waiting",
                photo_key=key,
                photo_group=join_group(connection, record.receipt.id, hashes),
                consented=record.options.contribute,
                suggested_label=record.options.suggested_label,
                how_known=record.options.how_known,
            )
        )
        connection.execute(loose_photos.delete().where(loose_photos.c.key == key))

    def _due_photos(self, now: datetime) -> list[str]:
        with self.database.read() as connection:
            due = select(loose_photos.c.key).where(loose_photos.c.erase_after <= now).limit(_SWEEP_BATCH)
            return list(connection.scalars(due))

    def _discard(self, keys: list[str]) -> None:
        for key in keys:
            self.photos.delete(key)
        if keys:
            with self.database.write() as connection:
                connection.execute(loose_photos.delete().where(loose_photos.c.key.in_(keys)))


def _delete_rows(connection: Connection, condition: ColumnElement[bool]) -> tuple[int, list[str]]:
    """How many rows went, and their photos, which are now loose."""
    owned = connection.scalars(predictions.delete().where(condition).returning(predictions.c.photo_key)).all()
    if keys := [key for key in owned if key]:
        connection.execute(loose_photos.insert(), [{"key": key, "erase_after": datetime.now(UTC)} for key in keys])
    return len(owned), keys
