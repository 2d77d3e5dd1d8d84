"""Decoding and inference, off the event loop, with a bounded queue."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import loky
from filelock import FileLock, Timeout
from PIL import Image
from starlette.requests import ClientDisconnect

from biteai.services.config import Config
from biteai.services.observability.metrics import Metrics
from biteai.shared.errors import BusyError
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.photos.decoding import decode_photo, is_large_photo
from biteai.shared.photos.limits import DONATION_SIZE
from biteai.shared.photos.normalizing import normalize_photo
from biteai.shared.schemas.predictions import Prediction, PredictionOptions

QUEUE_PER_CORE = 32
LONGEST_WAIT = 10
_AT_CAPACITY = "The service is at capacity. Try again shortly."

# With the photo, at the size for storing if it is to be kept.
Outcome = tuple[Prediction, Image.Image]


class Predictor:
    def __init__(self, config: Config, metrics: Metrics) -> None:
        self.pipeline = Pipeline(Bundle.open(config.models.expanduser()), config.runtime)
        self.pipeline.warm_up()
        # loky counts a container's CPU quota, not the host's cores.
        self._cores, self._accepted = max(1, loky.cpu_count() // config.workers), 0
        # The spare thread keeps a core busy while another waits for the interpreter's lock.
        self._pool = ThreadPoolExecutor(self._cores + 1, "predict")
        # Large photos queue apart, so that they hold up no small one.
        self._large_pool = ThreadPoolExecutor(1, "large")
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

        def check_still_wanted() -> None:
            if gone.done():
                raise ClientDisconnect
            if time.perf_counter() - queued > LONGEST_WAIT:
                raise BusyError(_AT_CAPACITY, retry_after=5)

        def run_if_small() -> Outcome | None:
            check_still_wanted()
            # Here and not on the event loop: a header can be megabytes long.
            return None if is_large_photo(data) else self._classify(data, options, keep, queued)

        def run_large() -> Outcome:
            check_still_wanted()
            with self._large_decode_turn():
                return self._classify(data, options, keep, queued)

        run = asyncio.get_running_loop().run_in_executor
        self._accepted += 1
        try:
            with self._metrics.queue_depth.track_inprogress():
                return await run(self._pool, run_if_small) or await run(self._large_pool, run_large)
        finally:
            self._accepted -= 1
            gone.cancel()

    def close(self) -> None:
        self._pool.shutdown()
        self._large_pool.shutdown()

    def _classify(self, data: bytes, options: PredictionOptions, keep: bool, queued: float) -> Outcome:
        started = time.perf_counter()
        kept = decode_photo(data, DONATION_SIZE) if keep else None
        photo = self.pipeline.model(options.model).load_photo(
            lambda size: normalize_photo(kept, size) if kept else decode_photo(data, size)
        )
        decoded = time.perf_counter()
        prediction = self.pipeline.predict(photo, options)
        spans = {"queue": started - queued, "decode": decoded - started, "classify": time.perf_counter() - decoded}
        for stage, seconds in spans.items():
            self._metrics.stages.labels(stage).observe(seconds)
        return prediction, kept or photo

    @contextmanager
    def _large_decode_turn(self) -> Iterator[None]:
        try:
            with self._large_decode:
                yield
        except Timeout as error:
            detail = "The service is busy with other very large photos. Try again, or send a smaller copy."
            raise BusyError(detail, retry_after=5) from error
