"""BiteAI beside the usual ways to serve its teacher, under wrk on loopback.

python -m benchmarks.serving FOLDER_OF_PHOTOS FOLDER_OF_CAMERA_FILES [CHECKOUT_OF_ANOTHER_VERSION]
"""

import os
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import batched, cycle
from pathlib import Path

from benchmarks.load import camera_jpegs, megabytes, other_versions, without_server_logs
from benchmarks.rounds import BITEAI, ROUNDS, SECONDS, cells, client_jpegs, paused_server, request_files, run_round
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import BATCH, Pipeline
from biteai.shared.photos.decoding import decode_photo
from tests.support.processes import BIN

_GUNICORN = [BIN / "gunicorn", "-w", "2", "-b", "127.0.0.1:{port}"]
_UVICORN = [BIN / "uvicorn", "--factory", "--workers", "2", "--no-access-log", "--port", "{port}"]
SERVERS = {
    "BiteAI": BITEAI,
    "Flask + torch": [*_GUNICORN, "benchmarks.peers:flask_app()"],
    "Flask + torch + `draft()`": [*_GUNICORN, "benchmarks.peers:flask_app(draft=True)"],
    "LitServe + torch": [sys.executable, "-m", "benchmarks.peers", "{port}"],
    "FastAPI + ONNX Runtime + `draft()`": [*_UVICORN, "benchmarks.fastapi_peer:fastapi_app"],
}


def bare_rate(photos: list[bytes]) -> float:
    """Of one process that only decodes and runs the teacher."""
    teacher, count = Pipeline(Bundle.open()).model("teacher"), 0
    teacher.run(decode_photo(photos[0]))
    batches, start = batched(cycle(photos), BATCH, strict=True), time.perf_counter()
    while (seconds := time.perf_counter() - start) < SECONDS:
        count += len(teacher.run_batch([teacher.load_photo(partial(decode_photo, photo)) for photo in next(batches)]))
    return count / seconds


def ceiling(photos: list[bytes]) -> float:
    with ProcessPoolExecutor() as pool:
        return sum(pool.map(bare_rate, [photos] * (os.process_cpu_count() or 1)))


def main() -> None:
    sets = {"512 px": client_jpegs(), "12 MP": camera_jpegs(Path(sys.argv[2]))}
    commands: dict[str, tuple[list[object], dict[str, str]]] = {name: (line, {}) for name, line in SERVERS.items()}
    commands |= {name: (BITEAI, env) for name, env in other_versions().items()}

    with without_server_logs(), ExitStack() as stack:
        first = sets["512 px"][0]
        servers = {name: stack.enter_context(paused_server(line, first, env)) for name, (line, env) in commands.items()}
        rounds = defaultdict(list)
        for size, photos in sets.items():
            requests = stack.enter_context(request_files(photos))
            for server in servers.values():
                run_round(server, requests, 1)
            for _ in range(ROUNDS):
                for name, server in servers.items():
                    rounds[name, size].append(run_round(server, requests))
        memory = {name: megabytes(server.pid) for name, server in servers.items()}

    print("| |", *(f"{size}, a second | p99 ms | Processor ms |" for size in sets), "MB | Ready |")
    for name, server in servers.items():
        row = " | ".join(cells(rounds[name, size]) for size in sets)
        print(f"| {name} | {row} | {memory[name]:,.0f} | {server.seconds_to_ready:.1f} s |")
    print("| Decoding and the teacher alone |", *(f"{ceiling(photos):,.0f} | | |" for photos in sets.values()), "| |")


if __name__ == "__main__":
    main()
