"""Stands between requests and the store, so that a slow or dead store never costs a person their answer."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from PIL import Image

from biteai.services.observability.metrics import Metrics
from biteai.services.store import erasure, saving
from biteai.services.store.database import DatabaseUnavailableError
from biteai.services.store.photo_store import PhotoStoreUnavailableError
from biteai.services.store.records import Record
from biteai.services.store.store import Store
from biteai.shared.errors import InvalidFieldError, UnavailableError
from biteai.shared.schemas.predictions import NotStoredReason

SWEEP_SECONDS = 60
LINGER_SECONDS = 0.02
_log = logging.getLogger("biteai.store")

# `internal` is a bug, or a schema that somebody changed.
Failure = Literal["database_unavailable", "photo_store_unavailable", "internal"]
Result = TypeVar("Result")


class _WritePool(ThreadPoolExecutor):
    """Threads for one kind of write, with a circuit breaker: after a timeout, the next people need not wait too."""

    breaker_open_until = 0.0


class _Batch(NamedTuple):
    records: list[Record]
    closed: asyncio.Event
    committed: asyncio.Task[None]


class StoreWriter:
    def __init__(self, store: Store, metrics: Metrics) -> None:
        self.last_failure: Failure | None = None
        self._store = store
        self._metrics = metrics
        self._timeout = store.config.store_timeout
        self._rows, self._photos = _WritePool(4, "rows"), _WritePool(4, "photos")
        self._batch: _Batch | None = None

    async def save_photo(self, record: Record, photo: Image.Image) -> NotStoredReason | None:
        """Why it was not saved, or None once it is durable."""
        save = partial(saving.save_photo, self._store, record, photo, time.monotonic() + self._timeout * 0.9)
        outcome = await self._write(self._photos, self._timeout, save)
        if isinstance(outcome, str):
            self._metrics.store_failures.labels(outcome).inc()
            # Released clients refuse a whole reply, advice included, for a reason that they do not know.
            return "database_unavailable" if outcome == "internal" else outcome
        if not outcome:
            return "no_consent"
        self.last_failure = None
        return None

    async def save_row(self, record: Record, more_coming: bool) -> None:
        """While more are coming, rows wait a moment to share one commit, which costs far more than a row does."""
        if self._batch is None:
            records: list[Record] = []
            closed = asyncio.Event()
            self._batch = _Batch(records, closed, asyncio.create_task(self._commit(records, closed)))
        batch = self._batch
        batch.records.append(record)
        if not more_coming:
            batch.closed.set()
        await asyncio.shield(batch.committed)

    async def sweep_forever(self) -> None:
        while True:
            try:
                await asyncio.wrap_future(self._photos.submit(erasure.sweep, self._store))
            except UnavailableError as error:
                _log.warning("Expiry is put off: %s", error.detail)
            except Exception:
                _log.exception("Expiry failed")
            await asyncio.sleep(SWEEP_SECONDS)

    def close(self) -> None:
        for pool in (self._rows, self._photos):
            pool.shutdown(cancel_futures=True)

    async def _commit(self, records: list[Record], closed: asyncio.Event) -> None:
        timer = asyncio.get_running_loop().call_later(LINGER_SECONDS, closed.set)
        await closed.wait()
        timer.cancel()
        self._batch = None
        save = partial(saving.save_rows, self._store, records)
        if failure := await self._write(self._rows, self._timeout / 3, save):
            self._metrics.store_failures.labels(failure).inc(len(records))
        elif self.last_failure != "photo_store_unavailable":
            self.last_failure = None

    async def _write(self, pool: _WritePool, timeout: float, write: Callable[[], Result]) -> Result | Failure:
        if time.monotonic() < pool.breaker_open_until:
            return self.last_failure or "database_unavailable"
        try:
            async with asyncio.timeout(timeout):
                return await asyncio.get_running_loop().run_in_executor(pool, write)
        except TimeoutError as error:
            pool.breaker_open_until = time.monotonic() + timeout / 2
            return self._unavailable(self.last_failure or "database_unavailable", error)
        except PhotoStoreUnavailableError as error:
            return self._unavailable("photo_store_unavailable", error)
        except DatabaseUnavailableError as error:
            return self._unavailable("database_unavailable", error)
        except InvalidFieldError:
            raise
        except Exception:  # whatever the store does, the person gets their answer
            _log.exception("Storing failed")
            self.last_failure = "internal"
            return "internal"

    def _unavailable(self, failure: Failure, error: Exception) -> Failure:
        if failure != self.last_failure:
            _log.warning("Not storing (%s): %r", failure, error.__cause__ or error)
        self.last_failure = failure
        return failure
