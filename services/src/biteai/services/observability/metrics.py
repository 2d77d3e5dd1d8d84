"""Prometheus metrics. Several workers write theirs to one folder, and whichever is scraped adds them up."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    def __init__(self) -> None:
        folder = os.environ.get(FOLDER_VARIABLE)
        # Before the gauge exists, or a worker that starts beside this one could take it for dead.
        self._alive = folder and _replace_dead_workers(Path(folder))
        own = self._registry = CollectorRegistry()
        requests = Counter("biteai_requests", "HTTP responses.", ["route", "status"], registry=own)
        latency = Histogram("biteai_request_seconds", "Whole requests.", ["route"], buckets=_SECONDS, registry=own)
        stages = Histogram("biteai_stage_seconds", "Parts of a prediction.", ["stage"], buckets=_SECONDS, registry=own)
        predictions = Counter(
            "biteai_predictions", "Answers, by their most likely class.", ["model", "status", "top_class"], registry=own
        )
        # Looking labels up takes longer than counting.
        self.requests, self.latency = cache(requests.labels), cache(latency.labels)
        self.stage, self.predictions = cache(stages.labels), cache(predictions.labels)
        self.store_failures = Counter("biteai_store_failures", "Writes that did not happen.", ["reason"], registry=own)
        self.queue_depth = Gauge(
            "biteai_queue_depth", "Photos waiting or running.", multiprocess_mode="livesum", registry=own
        )
        if folder:
            self._registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def render(self) -> bytes:
        return generate_latest(self._registry)


def _replace_dead_workers(folder: Path) -> FileLock:
    """A worker that was killed would count towards the queue for ever. A live one holds the lock that this returns."""
    for path in folder.glob("gauge_livesum_*.db"):
        pid = int(path.stem.rpartition("_")[2])
        with suppress(Timeout, FileNotFoundError), FileLock(folder / f"{pid}.lock", blocking=False):
            multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
    alive = FileLock(folder / f"{os.getpid()}.lock", thread_local=False)
    alive.acquire()
    return alive
