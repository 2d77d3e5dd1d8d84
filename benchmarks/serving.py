"""BiteAI beside the usual ways to serve its teacher, under wrk on loopback.

python -m benchmarks.serving FOLDER_OF_PHOTOS FOLDER_OF_CAMERA_FILES [CHECKOUT_OF_ANOTHER_VERSION]
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from benchmarks.load import megabytes, sample_photos
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.photos.decoding import decode_photo, read_photo
from biteai.shared.photos.encoding import encode_jpeg
from tests.support.pictures import saved
from tests.support.processes import BIN, ROOT, background, eventually, free_port, raw_upload

ROUNDS, SECONDS, CONNECTIONS = 3, 3, 16
_BITEAI = [BIN / "biteai-server", "serve", "--port", "{port}"]
_GUNICORN = [BIN / "gunicorn", "-w", "2", "-b", "127.0.0.1:{port}"]
_UVICORN = [BIN / "uvicorn", "--factory", "--workers", "2", "--no-access-log", "--port", "{port}"]
SERVERS = {
    "BiteAI": _BITEAI,
    "BiteAI, `--workers 2`": [*_BITEAI, "--workers", "2"],
    "Flask + torch": [*_GUNICORN, "benchmarks.peers:flask_app()"],
    "Flask + torch + `draft()`": [*_GUNICORN, "benchmarks.peers:flask_app(draft=True)"],
    "LitServe + torch": [sys.executable, "-m", "benchmarks.peers", "{port}"],
    "FastAPI + ONNX Runtime + `draft()`": [*_UVICORN, "benchmarks.fastapi_peer:fastapi_app"],
}


class Server(NamedTuple):
    port: int
    pid: int
    seconds_to_ready: float


class Round(NamedTuple):
    rate: float
    p99_ms: float
    processor_ms: float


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
        time.sleep(2)  # for its other workers
        os.killpg(process.pid, signal.SIGSTOP)
        yield server


def run_round(server: Server, requests: list[Path], seconds: int) -> Round:
    def processor_seconds() -> float:
        family = [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]
        return float(sum(sum(member.cpu_times()[:2]) for member in family))

    os.killpg(server.pid, signal.SIGCONT)
    before = processor_seconds()
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "--timeout", "30", "-s", ROOT / "benchmarks/replay.lua"]
    printed = subprocess.check_output(["wrk", *options, f"http://127.0.0.1:{server.port}", "--", *requests], text=True)
    used = processor_seconds() - before
    # What was still queued must not run in the next round.
    while True:
        before = processor_seconds()
        time.sleep(0.1)
        if processor_seconds() - before < 0.05:
            break
    os.killpg(server.pid, signal.SIGSTOP)
    count, microseconds, p99, failures = map(float, printed.splitlines()[-1].split())
    assert not failures, printed
    return Round(count / microseconds * 1e6, p99 / 1000, used / count * 1000)


def camera_jpegs(folder: Path) -> list[bytes]:
    """The 10 to 14 MP files. A HEIC is saved again as JPEG, which is all that the peers read."""
    files = (path for path in sorted(folder.iterdir()) if path.suffix.lower() in (".jpg", ".heic"))
    photos = ((path, read_photo(path, 4700)) for path in files)
    return [
        path.read_bytes() if path.suffix.lower() == ".jpg" else saved(photo, quality=92)
        for path, photo in photos
        if 10e6 <= photo.width * photo.height <= 14e6
    ]


def ceiling(photos: list[bytes]) -> str:
    teacher = Pipeline(Bundle.open()).model("teacher")
    batch = photos * (1 + 50_000_000 // sum(map(len, photos)))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        teacher.run(decode_photo(photos[0]))
        start = time.perf_counter()
        list(pool.map(lambda photo: teacher.run(teacher.load_photo(partial(decode_photo, photo))), batch))
    return f"{len(batch) / (time.perf_counter() - start):.0f}"


def cell(rounds: list[Round]) -> str:
    rate, p99, processor = (statistics.median(column) for column in zip(*rounds, strict=True))
    rates = [one.rate for one in rounds]
    return f"{rate:.0f} ({min(rates):.0f}-{max(rates):.0f}) | {p99:.0f} | {processor:.1f}"


def main() -> None:
    sets = {
        "512 px": [encode_jpeg(photo.resize((512, 384))) for photo in sample_photos(100)],
        "12 MP": camera_jpegs(Path(sys.argv[2])),
    }
    commands: dict[str, tuple[list[object], dict[str, str]]] = {name: (line, {}) for name, line in SERVERS.items()}
    for checkout in sys.argv[3:]:
        sources = os.pathsep.join(map(str, Path(checkout).resolve().glob("*/src")))
        commands[f"BiteAI from {Path(checkout).name}"] = _BITEAI, {"PYTHONPATH": sources}

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(redirect_stdout(sys.stderr))
        first = sets["512 px"][0]
        servers = {name: stack.enter_context(paused_server(line, first, env)) for name, (line, env) in commands.items()}
        rounds = defaultdict(list)
        for size, photos in sets.items():
            requests = [folder / f"{size}-{number}" for number in range(len(photos))]
            for path, photo in zip(requests, photos, strict=True):
                path.write_bytes(raw_upload(photo))
            for server in servers.values():
                run_round(server, requests, 1)
            for _ in range(ROUNDS):
                for name, server in servers.items():
                    rounds[name, size].append(run_round(server, requests, SECONDS))
        memory = {name: megabytes(server.pid) for name, server in servers.items()}

    print(
        "| |",
        *(f"{size} ({len(sets[size])} files): a second | p99 ms | Processor ms |" for size in sets),
        "MB | Ready |",
    )
    for name, server in servers.items():
        cells = (cell(rounds[name, size]) for size in sets)
        print(f"| {name} |", " | ".join(cells), f"| {memory[name]:.0f} | {server.seconds_to_ready:.1f} s |")
    print("| Decoding and the teacher alone |", *(f"{ceiling(photos)} | | |" for photos in sets.values()), "| |")


if __name__ == "__main__":
    main()
