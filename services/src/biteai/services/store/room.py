"""Keeps donors from filling the disk. Erasure writes before it frees anything, so some room is held back."""

import logging
import math
import random
import shutil
import sqlite3
import time
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection, func, select

from biteai.services.config import Config
from biteai.services.store.database import Database
from biteai.services.store.photo_store import PhotoStore
from biteai.services.store.tables import predictions
from biteai.shared.files import atomic_write

BALLAST_BYTES = 2 * 2**20
_RECOUNT_SECONDS = 10
_log = logging.getLogger("biteai.store")

Quota = Literal["store_full", "donation_limit"]


class QuotaError(Exception):
    def __init__(self, quota: Quota, cause: str = "") -> None:
        super().__init__(cause)
        self.quota = quota


class Room:
    def __init__(self, config: Config, database: Database, photos: PhotoStore) -> None:
        self._config = config
        self._photo_folder = photos.folder
        self._database_folder = Path(database.location).absolute().parent if database.is_sqlite else None
        # Given up for a withdrawal, when another program has filled the disk.
        self._ballast = Path(f"{database.location}-ballast") if database.is_sqlite else None
        self._photos, self._counted_at = 0, -math.inf

    def check_for_rows(self) -> None:
        """Rows may use half of the reserve."""
        _check_disk(self._database_folder, self._config.disk_reserve // 2)

    def check_for_photo(self, connection: Connection) -> None:
        for folder in (self._photo_folder, self._database_folder):
            _check_disk(folder, self._config.disk_reserve)
        # A count reads a whole index, so between counts each process adds only its own photos.
        if self._photos >= self._config.max_photos or time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            # Unlike IS NOT NULL, a range is read from the index by both databases.
            self._photos = connection.scalar(select(func.count()).where(predictions.c.state > "")) or 0
            self._counted_at = time.monotonic()
        if self._photos >= self._config.max_photos:
            raise QuotaError("store_full", "the store holds BITEAI_MAX_PHOTOS photos")

    def count_photo(self) -> None:
        self._photos += 1

    def keep_ballast(self) -> None:
        if self._ballast and not self._ballast.exists() and _free(self._ballast.parent) > 16 * BALLAST_BYTES:
            with atomic_write(self._ballast, durable=False) as file:
                # Zeros would take no room on a file system that compresses.
                file.write(random.Random(0).randbytes(BALLAST_BYTES))

    def free_ballast(self, failure: Exception) -> bool:
        """Whether a full disk may be the cause of this failure, and now has a little room."""
        code = getattr(getattr(failure.__cause__, "orig", None), "sqlite_errorcode", 0) & 0xFF
        if not (self._ballast and code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) and self._ballast.exists()):
            return False
        _log.warning("The disk is full. Giving up the room that was kept for withdrawals.")
        self._ballast.unlink(missing_ok=True)
        return True


def _check_disk(folder: Path | None, reserve: int) -> None:
    if folder and _free(folder) < reserve:
        raise QuotaError("store_full", f"the disk of {folder} is down to BITEAI_DISK_RESERVE")


def _free(folder: Path) -> float:
    try:
        return shutil.disk_usage(folder).free
    except OSError:  # the write itself will say what is wrong
        return math.inf
