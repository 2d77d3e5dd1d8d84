"""Stands between requests and the store, so that a slow or dead store never costs a person their answer."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from PIL import Image

from biteai.services.store.database import DatabaseUnavailableError
from biteai.services.store.photo_store import PhotoStoreUnavailableError
from biteai.services.store.records import Record, Store
from biteai.shared.errors import UnavailableError
from biteai.shared.schemas.predictions import NotStoredReason

SWEEP_SECONDS = 60
LINGER_SECONDS = 0.02
_log = logging.getLogger("biteai.store")


class _Lane:
    """Threads for one kind of write. After a timeout it rests, so that the next people need not wait too."""

    def __init__(self, name: str) -> None:
        self.pool = ThreadPoolExecutor(4, name)
        self.resting_until = 0.0


class _Batch(NamedTuple):
    records: list[Record]
    closed: asyncio.Event
    outcome: asyncio.Task[NotStoredReason | None]


class Keeper:
    def __init__(self, store: Store, timeout: float) -> None:
        self.last_failure: NotStoredReason | None = None
        self._store = store
        self._timeout = timeout
        self._rows, self._photos = _Lane("rows"), _Lane("photos")
        self._batch: _Batch | None = None

    async def save_photo(self, record: Record, photo: Image.Image) -> NotStoredReason | None:
        """Why it was not saved, or None once it is durable."""
        deadline = time.monotonic() + self._timeout * 0.9
        failure = await self._write(
            self._photos, self._timeout, partial(self._store.save_photo, record, photo, deadline)
        )
        self.last_failure = failure
        return failure

    async def save_row(self, record: Record, more_coming: bool) -> NotStoredReason | None:
        """While more are coming, rows wait a moment to share one commit, which costs far more than a row does."""
        if self._batch is None:
            records: list[Record] = []
            closed = asyncio.Event()
            self._batch = _Batch(records, closed, asyncio.create_task(self._commit(records, closed)))
        batch = self._batch
        batch.records.append(record)
        if not more_coming:
            batch.closed.set()
        return await asyncio.shield(batch.outcome)

    async def _commit(self, records: list[Record], closed: asyncio.Event) -> NotStoredReason | None:
        timer = asyncio.get_running_loop().call_later(LINGER_SECONDS, closed.set)
        await closed.wait()
        timer.cancel()
        self._batch = None
        failure = await self._write(self._rows, self._timeout / 3, partial(self._store.save_rows, records))
        if failure is None and self.last_failure == "database_unavailable":
            self.last_failure = None
        return failure

    async def _write(self, lane: _Lane, timeout: float, write: Callable[[], None]) -> NotStoredReason | None:
        if time.monotonic() < lane.resting_until:
            return self.last_failure or "database_unavailable"
        try:
            async with asyncio.timeout(timeout):
                await asyncio.get_running_loop().run_in_executor(lane.pool, write)
        except TimeoutError as error:
            lane.resting_until = time.monotonic() + timeout / 2
            return self._failed(self.last_failure or "database_unavailable", error)
        except PhotoStoreUnavailableError as error:
            return self._failed("photo_store_unavailable", error)
        except Exception as error:  # whatever the store does, the person gets their answer
            return self._failed("database_unavailable", error)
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
