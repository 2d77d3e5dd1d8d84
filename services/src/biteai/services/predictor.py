"""Decoding and inference, off the event loop, with a bounded queue."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import loky
from filelock import FileLock, Timeout
from PIL import Image

from biteai.services.config import Config
from biteai.shared.bundle import Bundle
from biteai.shared.errors import BusyError
from biteai.shared.photos import CONTRIBUTE_SIZE, UPLOAD_SIZE, decode_photo, normalize_photo
from biteai.shared.pipeline import Pipeline
from biteai.shared.schemas import Prediction, PredictionOptions

QUEUE_PER_THREAD = 32
LARGE_DECODE_WAIT = 5


class Predictor:
    def __init__(self, config: Config) -> None:
        self.pipeline = Pipeline(Bundle.open(config.models.expanduser()), config.runtime)
        self.pipeline.warm_up()
        # loky counts a container's CPU quota, not the host's cores.
        threads = max(1, loky.cpu_count() // config.workers)
        self._pool = ThreadPoolExecutor(threads, "predict")
        self._room = threads * QUEUE_PER_THREAD
        # A file, so that all workers take turns.
        self._large_decode = FileLock(config.private_dir() / "large-decode.lock", LARGE_DECODE_WAIT)

    async def predict(self, data: bytes, options: PredictionOptions, keep: bool) -> tuple[Prediction, Image.Image]:
        """Also returns the photo, at the size for storing if it is to be kept."""
        if not self._room:
            raise BusyError("The service is at capacity. Try again shortly.", retry_after=1)
        self._room -= 1
        try:
            return await asyncio.wrap_future(self._pool.submit(self._predict, data, options, keep))
        finally:
            self._room += 1

    def close(self) -> None:
        self._pool.shutdown()

    def _predict(self, data: bytes, options: PredictionOptions, keep: bool) -> tuple[Prediction, Image.Image]:
        photo = decode_photo(data, CONTRIBUTE_SIZE if keep else UPLOAD_SIZE, self._large_decode_turn())
        return self.pipeline.predict(normalize_photo(photo) if keep else photo, options), photo

    @contextmanager
    def _large_decode_turn(self) -> Iterator[None]:
        try:
            with self._large_decode:
                yield
        except Timeout as error:
            detail = "The service is busy with other very large photos. Try again, or send a smaller copy."
            raise BusyError(detail, retry_after=LARGE_DECODE_WAIT) from error
