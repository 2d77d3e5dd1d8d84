"""Servers that take turns under wrk, so that a slow spell of the machine falls on all alike."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks.load import processor_seconds, sample_photos
from biteai.shared.photos.encoding import encode_jpeg
from tests.support.processes import BIN, ROOT, background, eventually, free_port, raw_upload

ROUNDS, SECONDS, CONNECTIONS = 3, 2, 16
BITEAI = [BIN / "biteai-server", "serve", "--port", "{port}"]


class Server(NamedTuple):
    port: int
    pid: int
    seconds_to_ready: float


class Round(NamedTuple):
    rate: float
    p99_ms: float
    processor_ms: float


def client_jpegs() -> list[bytes]:
    return [encode_jpeg(photo.resize((512, 384))) for photo in sample_photos(100)]


@contextmanager
def request_files(photos: list[bytes]) -> Iterator[list[Path]]:
    with tempfile.TemporaryDirectory() as folder:
        for number, photo in enumerate(photos):
            Path(folder, f"{number:03}").write_bytes(raw_upload(photo))
        yield sorted(Path(folder).iterdir())


@contextmanager
def paused_server(command: list[object], photo: bytes, env: dict[str, str]) -> Iterator[Server]:
    """It runs only during its own rounds, since some servers use a core while idle."""
    port, start = free_port(), time.perf_counter()
    command = [str(part).format(port=port) for part in command]
    with (
        tempfile.TemporaryDirectory() as data,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as http,
        background(command, {"BITEAI_DATA_DIR": data, **env}, cwd=ROOT) as process,
    ):
        eventually(lambda: http.post("/v1/predictions", files={"file": ("photo.jpg", photo)}).is_success)
        server = Server(port, process.pid, time.perf_counter() - start)
        # Its other workers may still be starting.
        _pause_when_idle(server)
        yield server


def run_round(server: Server, requests: list[Path], seconds: int = SECONDS) -> Round:
    os.killpg(server.pid, signal.SIGCONT)
    before = processor_seconds(server.pid)
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "--timeout", "30", "-s", ROOT / "benchmarks/replay.lua"]
    printed = subprocess.check_output(["wrk", *options, f"http://127.0.0.1:{server.port}", "--", *requests], text=True)
    used = processor_seconds(server.pid) - before
    # What was still queued must not run in the next round.
    _pause_when_idle(server)
    count, microseconds, p99, failures = map(float, printed.splitlines()[-1].split())
    assert not failures, printed
    return Round(count / microseconds * 1e6, p99 / 1000, used / count * 1000)


def cells(rounds: list[Round]) -> str:
    rate, p99, processor = (statistics.median(column) for column in zip(*rounds, strict=True))
    rates = [one.rate for one in rounds]
    return f"{rate:,.0f} ({min(rates):,.0f}\N{EN DASH}{max(rates):,.0f}) | {p99:,.0f} | {processor:.1f}"


def _pause_when_idle(server: Server) -> None:
    while True:
        before = processor_seconds(server.pid)
        time.sleep(0.1)
        if processor_seconds(server.pid) - before < 0.03:
            return os.killpg(server.pid, signal.SIGSTOP)
