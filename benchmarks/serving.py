"""BiteAI beside Flask and LitServe, one after another on loopback, with the same teacher and photos.

python -m benchmarks.serving FOLDER_OF_PHOTOS
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout

import httpx

from benchmarks.load import load, megabytes, sample_photos
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.photos.decoding import decode_photo
from tests.support.pictures import saved
from tests.support.processes import BIN, ROOT, background, eventually, free_port, raw_upload

SECONDS = 8
_GUNICORN = [BIN / "gunicorn", "-w", "2", "-b", "127.0.0.1:{port}"]
SERVERS = {
    "BiteAI": [BIN / "biteai-server", "serve", "--port", "{port}"],
    "Flask + torch": [*_GUNICORN, "benchmarks.peers:flask_app()"],
    "Flask + torch + draft()": [*_GUNICORN, "benchmarks.peers:flask_app(draft=True)"],
    "LitServe + torch": [sys.executable, "-m", "benchmarks.peers", "{port}"],
}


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
            requests = [raw_upload(photo) for photo in photos]
            load(port, requests, 2)
            tally = load(port, requests, SECONDS)
            assert set(tally.statuses) == {200}, tally.statuses
            cells.append(str(tally))
        memory = megabytes(process.pid)
    return [*cells, f"{memory:.0f} MB", f"{ready:.1f} s"]


def floor(photos: list[bytes]) -> str:
    teacher, batch = Pipeline(Bundle.open()).model("teacher"), photos * 10
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        teacher.run(decode_photo(photos[0]))
        start = time.perf_counter()
        list(pool.map(lambda photo: teacher.run(decode_photo(photo)), batch))
    return f"{len(batch) / (time.perf_counter() - start):.0f}/s"


def main() -> None:
    photos = sample_photos(100)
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
