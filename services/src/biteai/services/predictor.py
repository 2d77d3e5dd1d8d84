"""Decoding and inference, off the event loop, with a bounded queue."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress

import loky
from filelock import FileLock, Timeout
from PIL import Image
from starlette.requests import ClientDisconnect

from biteai.services.config import Config
from biteai.services.metrics import Metrics
from biteai.shared.errors import BusyError
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.photos.decoding import decode_photo
from biteai.shared.photos.limits import DONATION_SIZE
from biteai.shared.photos.normalizing import normalize_photo
from biteai.shared.schemas.predictions import Prediction, PredictionOptions

QUEUE_PER_CORE = 32
LONGEST_WAIT = 10
_AT_CAPACITY = "The service is at capacity. Try again shortly."

# With the photo, at the size for storing if it is to be kept.
Outcome = tuple[Prediction, Image.Image]
Turn = Callable[[], AbstractContextManager[None]]


class _LargePhotoError(BusyError):
    """Sends the photo to the lane for large ones, so that it holds up no small one."""


class Predictor:
    def __init__(self, config: Config, metrics: Metrics) -> None:
        self.pipeline = Pipeline(Bundle.open(config.models.expanduser()), config.runtime)
        self.pipeline.warm_up()
        # loky counts a container's CPU quota, not the host's cores.
        self._cores, self._accepted = max(1, loky.cpu_count() // config.workers), 0
        # The spare thread keeps a core busy while another waits for the interpreter's lock.
        self._pool, self._large_lane = ThreadPoolExecutor(self._cores + 1, "predict"), ThreadPoolExecutor(1, "large")
        self._metrics = metrics
        # A file, so that all workers take turns.
        self._large_decode = FileLock(config.private_dir() / "large-decode.lock", LONGEST_WAIT)

    @property
    def has_backlog(self) -> bool:
        return self._accepted > self._cores + 1

    def check_room(self) -> None:
        if self._accepted >= self._cores * QUEUE_PER_CORE:
            raise BusyError(_AT_CAPACITY, retry_after=1)

    async def predict(
        self, data: bytes, options: PredictionOptions, keep: bool, disconnect: Callable[[], Awaitable[object]]
    ) -> Outcome:
        """A photo that is still waiting when `disconnect` returns is dropped."""
        self.check_room()
        gone, queued = asyncio.ensure_future(disconnect()), time.perf_counter()

        def work(turn: Turn) -> Outcome:
            if gone.done():
                raise ClientDisconnect
            started = time.perf_counter()
            if started - queued > LONGEST_WAIT:
                raise BusyError(_AT_CAPACITY, retry_after=5)
            kept = decode_photo(data, DONATION_SIZE, turn()) if keep else None
            photo = self.pipeline.model(options.model).load_photo(
                lambda size: normalize_photo(kept, size) if kept else decode_photo(data, size, turn())
            )
            decoded = time.perf_counter()
            prediction = self.pipeline.predict(photo, options)
            spans = {"queue": started - queued, "decode": decoded - started, "classify": time.perf_counter() - decoded}
            for stage, seconds in spans.items():
                self._metrics.stages.labels(stage).observe(seconds)
            return prediction, kept or photo

        self._accepted += 1
        try:
            with self._metrics.queue_depth.track_inprogress():
                return await self._run(work)
        finally:
            self._accepted -= 1
            gone.cancel()

    def close(self) -> None:
        self._pool.shutdown()
        self._large_lane.shutdown()

    async def _run(self, work: Callable[[Turn], Outcome]) -> Outcome:
        loop = asyncio.get_running_loop()
        with suppress(_LargePhotoError):
            return await loop.run_in_executor(self._pool, work, _no_turn)
        return await loop.run_in_executor(self._large_lane, work, self._large_decode_turn)

    @contextmanager
    def _large_decode_turn(self) -> Iterator[None]:
        try:
            with self._large_decode:
                yield
        except Timeout as error:
            detail = "The service is busy with other very large photos. Try again, or send a smaller copy."
            raise BusyError(detail, retry_after=5) from error


@contextmanager
def _no_turn() -> Iterator[None]:
    raise _LargePhotoError(_AT_CAPACITY)
    yield
