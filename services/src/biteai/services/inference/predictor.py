"""Decoding and inference, off the event loop, with a bounded queue."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import loky
from filelock import FileLock, Timeout
from starlette.requests import ClientDisconnect

from biteai.services.config import Config
from biteai.services.inference.classifying import Job, Outcome, classify, classify_small
from biteai.services.inference.forking import CAN_FORK
from biteai.services.inference.processes import ProcessPool
from biteai.services.observability.metrics import Metrics
from biteai.shared.errors import BusyError
from biteai.shared.inference.bundle import Bundle, choose_model
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.photos.decoding import is_large_photo

QUEUE_PER_CORE = 32
LONGEST_WAIT = 10
# About as many as one event loop can keep busy.
MAX_PROCESSES = 4
_SMALL_UPLOAD_BYTES = 256 * 2**10
_SMALL_MODEL_BYTES = 4 * 2**20
_AT_CAPACITY = "The service is at capacity. Try again shortly."

Disconnect = Callable[[], Awaitable[object]]


class Predictor:
    def __init__(self, config: Config, metrics: Metrics) -> None:
        self.pipeline = Pipeline(Bundle.open(config.models.expanduser()), config.runtime)
        self.pipeline.warm_up()
        # loky counts a container's CPU quota, not the host's cores.
        self._cores, self._accepted = max(1, loky.cpu_count() // config.workers), 0
        self._processes: ProcessPool[Job, Outcome] | None = None
        models = self.pipeline.bundle.classifiers
        self._small_models = {
            name
            for name in (None, *(model.name for model in models))
            if choose_model(models, name).onnx.bytes <= _SMALL_MODEL_BYTES
        }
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

    def start_processes(self) -> None:
        """Without them, threads do all the work."""
        if CAN_FORK:
            self._processes = ProcessPool(partial(classify_small, self.pipeline), min(self._cores, MAX_PROCESSES))

    async def predict(self, job: Job, disconnect: Disconnect) -> Outcome:
        """A photo that is still waiting for a thread when `disconnect` returns is dropped."""
        self.check_room()
        queued = time.perf_counter()
        self._accepted += 1
        self._metrics.queue_depth.set(self._accepted)
        try:
            outcome = await self._in_process(job) or await self._in_thread(job, queued, disconnect)
        finally:
            self._accepted -= 1
            self._metrics.queue_depth.set(self._accepted)
        waited = time.perf_counter() - queued - outcome.decode_seconds - outcome.classify_seconds
        self._metrics.stage("queue").observe(waited)
        self._metrics.stage("decode").observe(outcome.decode_seconds)
        self._metrics.stage("classify").observe(outcome.classify_seconds)
        return outcome

    async def close(self) -> None:
        if self._processes:
            await self._processes.close()
        self._pool.shutdown()
        self._large_pool.shutdown()

    async def _in_process(self, job: Job) -> Outcome | None:
        """Only what takes a few milliseconds, so that the whole queue is through before anyone could give up."""
        quick = len(job.data) <= _SMALL_UPLOAD_BYTES and not job.keep and job.options.model in self._small_models
        return await self._processes.run(job) if self._processes and quick else None

    async def _in_thread(self, job: Job, queued: float, disconnect: Disconnect) -> Outcome:
        gone = asyncio.ensure_future(disconnect())

        def check_still_wanted() -> None:
            if gone.done():
                raise ClientDisconnect
            if time.perf_counter() - queued > LONGEST_WAIT:
                raise BusyError(_AT_CAPACITY, retry_after=5)

        def run_unless_large() -> Outcome | None:
            check_still_wanted()
            # Here and not on the event loop: a header can be megabytes long.
            return None if is_large_photo(job.data) else classify(self.pipeline, job)

        def run_large() -> Outcome:
            check_still_wanted()
            with self._large_decode_turn():
                return classify(self.pipeline, job)

        run = asyncio.get_running_loop().run_in_executor
        try:
            return await run(self._pool, run_unless_large) or await run(self._large_pool, run_large)
        finally:
            gone.cancel()

    @contextmanager
    def _large_decode_turn(self) -> Iterator[None]:
        try:
            with self._large_decode:
                yield
        except Timeout as error:
            detail = "The service is busy with other very large photos. Try again, or send a smaller copy."
            raise BusyError(detail, retry_after=5) from error
