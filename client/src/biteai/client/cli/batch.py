"""Classifies files and folders side by side, in order, going on past a bad file."""

import mimetypes
import os
import stat
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from biteai.client.protocol import UnreachableError
from biteai.shared.errors import BiteAIError
from biteai.shared.photos.formats import starts_like_a_photo
from biteai.shared.schemas.predictions import Prediction

Outcome = Prediction | BiteAIError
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


def classify_all(photos: list[Path], classify: Callable[[Path], Prediction]) -> Generator[tuple[Path, Outcome]]:
    """Closing it drops the photos that have not been started."""
    outages: list[UnreachableError] = []

    def attempt(path: Path) -> tuple[Path, Outcome]:
        # One photo's retries have shown that the server is gone. The rest need not wait to find that out.
        if outages:
            skipped = UnreachableError("Not sent, since the server has stopped answering.")
            skipped.advice = outages[0].advice
            return path, skipped
        try:
            return path, classify(path)
        except BiteAIError as error:
            if isinstance(error, UnreachableError):
                outages.append(error)
            return path, error

    pool = ThreadPoolExecutor(THREADS)
    try:
        running: deque[Future[tuple[Path, Outcome]]] = deque()
        for path in photos:
            running.append(pool.submit(attempt, path))
            if len(running) > 2 * THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)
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
