"""Stands between requests and the store, so that a slow or dead store never costs a person their answer."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from biteai.services.store.database import DatabaseUnavailableError
from biteai.services.store.photo_store import PhotoStoreUnavailableError
from biteai.services.store.records import Record, Store
from biteai.shared.errors import UnavailableError
from biteai.shared.schemas import NotStoredReason

SWEEP_SECONDS = 60
_log = logging.getLogger("biteai.store")


class _Lane:
    """Threads for one kind of write. After a timeout it rests, so that the next people need not wait too."""

    def __init__(self, name: str) -> None:
        self.pool = ThreadPoolExecutor(4, name)
        self.resting_until = 0.0


class Keeper:
    def __init__(self, store: Store, timeout: float) -> None:
        self.last_failure: NotStoredReason | None = None
        self._store = store
        self._timeout = timeout
        self._rows, self._photos = _Lane("rows"), _Lane("photos")

    async def save(self, record: Record, photo: Image.Image | None) -> NotStoredReason | None:
        """Why it was not saved, or None once it is durable."""
        lane, timeout = (self._rows, self._timeout / 3) if photo is None else (self._photos, self._timeout)
        if time.monotonic() < lane.resting_until:
            return self.last_failure or "database_unavailable"
        try:
            work = lane.pool.submit(self._store.save, record, photo, time.monotonic() + timeout * 0.9)
            await asyncio.wait_for(asyncio.wrap_future(work), timeout)
        except TimeoutError as error:
            lane.resting_until = time.monotonic() + timeout / 2
            return self._failed(self.last_failure or "database_unavailable", error)
        except PhotoStoreUnavailableError as error:
            return self._failed("photo_store_unavailable", error)
        except Exception as error:  # whatever the store does, the person gets their answer
            return self._failed("database_unavailable", error)
        if photo is not None or self.last_failure == "database_unavailable":
            self.last_failure = None
        return None

    async def sweep_forever(self) -> None:
        while True:
            try:
                await asyncio.wrap_future(self._photos.pool.submit(self._store.sweep))
            except UnavailableError as error:
                _log.warning("Expiry is put off: %s", error.detail)
            except Exception:
                _log.exception("Expiry failed")
            await asyncio.sleep(SWEEP_SECONDS)

    def close(self) -> None:
        for lane in (self._rows, self._photos):
            lane.pool.shutdown(cancel_futures=True)

    def _failed(self, reason: NotStoredReason, error: Exception) -> NotStoredReason:
        if reason != self.last_failure:
            expected = isinstance(error, TimeoutError | DatabaseUnavailableError | PhotoStoreUnavailableError)
            _log.warning("Not storing (%s): %r", reason, error.__cause__ or error, exc_info=not expected)
        self.last_failure = reason
        return reason
