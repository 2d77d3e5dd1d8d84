"""Classifies files and folders side by side, in order, going on past a bad file."""

import mimetypes
import os
import stat
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import batched, repeat
from pathlib import Path

from biteai.client.photo_sources import photo_loader
from biteai.client.protocol import UnreachableError
from biteai.shared.advice.rules import advice_on_error
from biteai.shared.errors import BiteAIError
from biteai.shared.inference.pipeline import BATCH, Pipeline
from biteai.shared.photos.formats import starts_like_a_photo
from biteai.shared.schemas.predictions import Prediction, PredictionOptions

Outcome = Prediction | BiteAIError
# Closing it drops the photos that have not been started.
Outcomes = Generator[tuple[Path, Outcome]]
THREADS = min(8, (os.cpu_count() or 1) + 1)


def find_photos(paths: Iterable[Path]) -> tuple[list[Path], int]:
    """The files to classify, and how many in folders were passed over as plainly something else."""
    photos: list[Path] = []
    others = 0

    def unlistable(error: OSError) -> None:
        """It joins the files, and is reported like one that cannot be read."""
        photos.append(Path(error.filename))

    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises where permission is denied)
            photos.append(path)
            continue
        for folder, subfolders, names in os.walk(path, onerror=unlistable):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            files = [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
            found = [file for file in files if _may_be_photo(file)]
            photos += found
            others += len(files) - len(found)
    return photos, others


def classify_here(photos: list[Path], pipeline: Pipeline, options: PredictionOptions) -> Outcomes:
    """In small batches, which share one pass of the model."""
    model = pipeline.model(options.model)

    def attempt[Result](action: Callable[[], Result]) -> Result | BiteAIError:
        try:
            with advice_on_error(options.answers, options.region, options.language):
                return action()
        except BiteAIError as error:
            return error

    def classify(paths: Sequence[Path]) -> list[Outcome]:
        loaded = [attempt(partial(model.load_photo, photo_loader(path))) for path in paths]
        good = [photo for photo in loaded if not isinstance(photo, BiteAIError)]
        result = attempt(partial(pipeline.predict_batch, model, good, [options] * len(good))) if good else []
        outcomes: Iterator[Outcome] = repeat(result) if isinstance(result, BiteAIError) else iter(result)
        return [photo if isinstance(photo, BiteAIError) else next(outcomes) for photo in loaded]

    # A few large photos are better spread over the cores.
    size = BATCH if len(photos) >= 2 * THREADS * BATCH else 1
    return _side_by_side(classify, batched(photos, size, strict=False))


def classify_remotely(photos: list[Path], classify: Callable[[Path], Prediction]) -> Outcomes:
    outages: list[UnreachableError] = []

    def attempt(path: Path) -> Outcome:
        # One photo's retries have shown that the server is gone. The rest need not wait to find that out.
        if outages:
            skipped = UnreachableError("Not sent, since the server has stopped answering.")
            skipped.advice = outages[0].advice
            return skipped
        try:
            return classify(path)
        except BiteAIError as error:
            if isinstance(error, UnreachableError):
                outages.append(error)
            return error

    return _side_by_side(lambda paths: list(map(attempt, paths)), batched(photos, 1, strict=True))


def _side_by_side(classify: Callable[[Sequence[Path]], list[Outcome]], batches: Iterable[Sequence[Path]]) -> Outcomes:
    def attempt(paths: Sequence[Path]) -> list[tuple[Path, Outcome]]:
        return list(zip(paths, classify(paths), strict=True))

    pool = ThreadPoolExecutor(THREADS)
    try:
        for outcomes in pool.map(attempt, batches, buffersize=2 * THREADS):
            yield from outcomes
    finally:
        pool.shutdown(cancel_futures=True)


def _may_be_photo(file: Path) -> bool:
    """Content decides. A file named as a photo, or with no extension, is tried anyway, so that its fault is told."""
    with suppress(OSError):
        if not stat.S_ISREG(file.stat().st_mode):
            return False
    if not file.suffix or (mimetypes.guess_type(file.name)[0] or "").startswith("image/"):
        return True
    with suppress(OSError), file.open("rb") as stream:
        return starts_like_a_photo(stream.read(16))
    return True
