"""BiteAI beside Flask and LitServe, one after another on loopback, with the same teacher and photos.

python -m benchmarks.serving FOLDER_OF_PHOTOS
"""

import asyncio
import itertools
import os
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

import httpx
import psutil

from biteai.shared.bundle import Bundle
from biteai.shared.photos import decode_photo, read_photo
from biteai.shared.pipeline import Pipeline
from tests.support.pictures import saved
from tests.support.processes import BIN, ROOT, background, eventually, free_port

CONNECTIONS = 8
SECONDS = 8
SERVERS = {
    "BiteAI": [BIN / "biteai-server", "serve", "--port", "{port}"],
    "Flask + torch": [BIN / "gunicorn", "-w", "2", "-b", "127.0.0.1:{port}", "benchmarks.peers:flask_app()"],
    "LitServe + torch": [sys.executable, "-m", "benchmarks.peers", "{port}"],
}


def as_request(photo: bytes) -> bytes:
    request = httpx.Request("POST", "http://127.0.0.1/v1/predictions", files={"file": ("photo.jpg", photo)})
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"POST /v1/predictions HTTP/1.1\r\n{head}\r\n".encode() + request.read()


async def load(port: int, requests: list[bytes], seconds: float) -> list[float]:
    """The latency of each answer. Bare sockets, because the load shares its cores with the server."""
    latencies, queue, end = [], itertools.cycle(requests), time.perf_counter() + seconds

    async def caller() -> None:
        while time.perf_counter() < end:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            head = b""
            while (start := time.perf_counter()) < end and b"connection: close" not in head:
                writer.write(next(queue))
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
                assert b" 200 " in head[:16], body
                latencies.append(time.perf_counter() - start)
            writer.close()

    await asyncio.wait_for(asyncio.gather(*(caller() for _ in range(CONNECTIONS))), seconds + 60)
    return latencies


def measure(command: list[object], sets: dict[str, list[bytes]]) -> list[str]:
    port, first = free_port(), next(iter(sets.values()))[0]
    start = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as data,
        redirect_stdout(sys.stderr),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as http,
        background([str(part).format(port=port) for part in command], {"BITEAI_DATA_DIR": data}, cwd=ROOT) as process,
    ):
        eventually(lambda: http.post("/v1/predictions", files={"file": ("photo.jpg", first)}).is_success)
        ready, cells = time.perf_counter() - start, []
        for photos in sets.values():
            requests = [as_request(photo) for photo in photos]
            asyncio.run(load(port, requests, 2))
            start = time.perf_counter()
            latencies = asyncio.run(load(port, requests, SECONDS))
            rate, cuts = len(latencies) / (time.perf_counter() - start), statistics.quantiles(latencies, n=100)
            cells.append(f"{rate:.0f}/s ({cuts[49] * 1000:.0f}, {cuts[98] * 1000:.0f})")
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        memory = sum(member.memory_full_info().pss for member in family) / 2**20
    return [*cells, f"{memory:.0f} MB", f"{ready:.1f} s"]


def floor(photos: list[bytes]) -> str:
    teacher, batch = Pipeline(Bundle.open()).model("teacher"), photos * 10
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        teacher.run(decode_photo(photos[0]))
        start = time.perf_counter()
        list(pool.map(lambda photo: teacher.run(decode_photo(photo)), batch))
    return f"{len(batch) / (time.perf_counter() - start):.0f}/s"


def main() -> None:
    photos = [read_photo(path) for path in sorted(Path(sys.argv[1]).rglob("*.jpg"))[:100]]
    sets = {
        "512 px JPEG": [saved(photo.resize((512, 384)), quality=90) for photo in photos],
        "12 MP JPEG": [saved(photo.resize((4032, 3024))) for photo in photos[::5]],
    }
    print("| |", " | ".join(f"{name} (p50, p99 ms)" for name in sets), "| memory | ready |")
    for name, command in SERVERS.items():
        print(f"| {name} |", " | ".join(measure(command, sets)), "|", flush=True)
    print("| Decoding and teacher alone |", " | ".join(map(floor, sets.values())), "| | |")


if __name__ == "__main__":
    main()
