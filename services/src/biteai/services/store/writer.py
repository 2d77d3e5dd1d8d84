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
from biteai.services.store.room import Quota, QuotaError
from biteai.services.store.store import Store
from biteai.shared.errors import InvalidFieldError, UnavailableError
from biteai.shared.schemas.predictions import NotStoredReason

SWEEP_SECONDS = 60
LINGER_SECONDS = 0.02
BEHIND_SECONDS = 0.2
# Within the one second that an orchestrator gives a probe.
PROBE_SECONDS = 0.8
_log = logging.getLogger("biteai.store")

# `internal` is a bug, or a schema that somebody changed.
Failure = Literal["database_unavailable", "photo_store_unavailable", "internal", Quota]
Result = TypeVar("Result")


class _WritePool(ThreadPoolExecutor):
    """Threads for one kind of write, with a circuit breaker: after a timeout, the next people need not wait too."""

    breaker_open_until = 0.0


class _Batch(NamedTuple):
    records: list[Record]
    closed: asyncio.Event
    committed: asyncio.Task[None]


class StoreWriter:
    def __init__(self, store: Store, metrics: Metrics, alone: bool = False) -> None:
        """`alone` if no other process serves this store."""
        self.last_failure: Failure | None = None
        self._store = store
        self._metrics = metrics
        self._timeout = store.config.store_timeout
        self._rows, self._photos = _WritePool(4, "rows"), _WritePool(4, "photos")
        self._alone = alone
        self._batch: _Batch | None = None
        self._commits: set[asyncio.Task[None]] = set()
        self._probe: asyncio.Future[bool] | None = None

    async def save_photo(
        self, record: Record, photo: Image.Image, take_donation: Callable[[], bool]
    ) -> tuple[NotStoredReason | None, Quota | None]:
        """Why it was not saved, or None once it is durable; and the quota, if that is why."""
        deadline = time.monotonic() + self._timeout * 0.9
        save = partial(saving.save_photo, self._store, record, photo, deadline, take_donation)
        outcome = await self._write(self._photos, self._timeout, save)
        if isinstance(outcome, str):
            self._metrics.store_failures.labels(outcome).inc()
            # Released clients refuse a whole reply, advice included, for a reason that they do not know.
            if outcome == "store_full" or outcome == "donation_limit":
                return "photo_store_unavailable", outcome
            return "database_unavailable" if outcome == "internal" else outcome, None
        if not outcome:
            return "no_consent", None
        self.last_failure = None
        return None, None

    async def health(self) -> Failure | None:
        """The last failure to write, unless a database server does not answer now. Callers share one question."""
        if self._store.database.is_sqlite:
            return self.last_failure
        if self._probe is None or self._probe.done():
            self._probe = asyncio.get_running_loop().run_in_executor(None, self._store.database.answers)
        answered, _ = await asyncio.wait([self._probe], timeout=PROBE_SECONDS)
        return self.last_failure if answered and answered.pop().result() else "database_unavailable"

    async def save_row(self, record: Record, more_coming: bool) -> None:
        """Rows wait a moment to share one commit, which costs far more than a row does.

        Alone, it returns at once, and whatever needs the row calls `flush`. Another process could not, so otherwise
        it returns after the commit, which waits only while more are coming.
        """
        if self._batch is None:
            records: list[Record] = []
            closed = asyncio.Event()
            self._batch = _Batch(records, closed, asyncio.create_task(self._commit(records, closed)))
            self._commits.add(self._batch.committed)
            self._batch.committed.add_done_callback(self._commits.discard)
        batch = self._batch
        batch.records.append(record)
        if self._alone:
            return
        if not more_coming:
            batch.closed.set()
        await asyncio.shield(batch.committed)

    async def flush(self) -> None:
        """Returns when the row of every prediction answered so far is written, or has failed to be."""
        if self._batch:
            self._batch.closed.set()
        if self._commits:
            await asyncio.wait(self._commits)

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
        timer = asyncio.get_running_loop().call_later(BEHIND_SECONDS if self._alone else LINGER_SECONDS, closed.set)
        await closed.wait()
        timer.cancel()
        self._batch = None
        save = partial(saving.save_rows, self._store, records)
        if failure := await self._write(self._rows, self._timeout / 3, save):
            self._metrics.store_failures.labels(failure).inc(len(records))
        elif self.last_failure not in ("photo_store_unavailable", "store_full"):
            self.last_failure = None

    async def _write(self, pool: _WritePool, timeout: float, write: Callable[[], Result]) -> Result | Failure:
        if time.monotonic() < pool.breaker_open_until:
            return self._outage()
        try:
            async with asyncio.timeout(timeout):
                return await asyncio.get_running_loop().run_in_executor(pool, write)
        except TimeoutError as error:
            pool.breaker_open_until = time.monotonic() + timeout / 2
            return self._unavailable(self._outage(), error)
        except QuotaError as error:
            # One caller's limit says nothing about the store.
            return error.quota if error.quota == "donation_limit" else self._unavailable(error.quota, error)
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

    def _outage(self) -> Failure:
        """A timeout does not say which half is slow."""
        return "photo_store_unavailable" if self.last_failure == "photo_store_unavailable" else "database_unavailable"

    def _unavailable(self, failure: Failure, error: Exception) -> Failure:
        if failure != self.last_failure:
            _log.warning("Not storing (%s): %r", failure, error.__cause__ or error)
        self.last_failure = failure
        return failure
