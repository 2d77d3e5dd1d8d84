"""Overload, huge and hostile uploads, and a soak, against one service with default settings. Linux only.

python -m benchmarks.endurance FOLDER_OF_PHOTOS
"""

import io
import itertools
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pillow_heif
from PIL import Image

from benchmarks.load import load, megabytes, sample_photos
from tests.support.pictures import saved
from tests.support.processes import Service, raw_upload, serving

MEMORY_CAP = 2048
SOAK_REQUESTS = 20_000
HUGE = (16320, 12240)
# Encoding a 200 MP HEIC takes a while, so they are kept.
CACHE = Path("runs/huge-photos")


def overload(service: Service, requests: list[bytes]) -> None:
    port, connections = service.base_url.port, 1200
    capacity = load(port, requests, 4).rate
    with ThreadPoolExecutor(1) as pool:
        flood, probes = pool.submit(load, port, requests, 10, connections, connections / (10 * capacity)), []
        while not flood.done():
            probes.append(service.get("/healthz").raise_for_status().elapsed.total_seconds() * 1000)
            time.sleep(0.1)
    tally = flood.result()
    print(f"capacity {capacity:.0f}/s; offered {tally.statuses.total() / 10:.0f}/s: {dict(tally.statuses)}, {tally}")
    print(f"/healthz meanwhile: median {sorted(probes)[len(probes) // 2]:.0f} ms, worst {max(probes):.0f} ms")
    print(f"straight after: {load(port, requests, 3)}")


def soak(service: Service, requests: list[bytes]) -> None:
    done = 0
    while done < SOAK_REQUESTS:
        done += len(load(service.base_url.port, requests, 10).latencies)
        print(f"after {done} requests: {megabytes(service.process.pid):.0f} MB")


def huge_photos(photo: Image.Image) -> dict[str, bytes]:
    def heic(large: Image.Image) -> bytes:
        # In tiles, as phones save it, and with no thumbnail to spare the decoder.
        file = io.BytesIO()
        pillow_heif.from_pillow(large).save(file, quality=30, tile_size=1024, enc_params={"preset": "ultrafast"})
        return file.getvalue()

    makers: dict[str, Callable[[Image.Image], bytes]] = {
        "JPEG": lambda large: saved(large, quality=80),
        "progressive JPEG": lambda large: saved(large, quality=80, progressive=True, subsampling=0),
        "HEIC": heic,
    }
    CACHE.mkdir(parents=True, exist_ok=True)
    for name, make in makers.items():
        if not (CACHE / name).exists():
            (CACHE / name).write_bytes(make(photo.resize(HUGE, Image.Resampling.BILINEAR)))
    return {name: (CACHE / name).read_bytes() for name in makers}


def siege(service: Service, photo: Image.Image) -> None:
    def chunked() -> Iterator[bytes]:
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        yield from itertools.repeat(bytes(2**20), 70)

    oversized, bomb = bytes(70 * 2**20), saved(Image.new("1", (13000, 13000)), "PNG")
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    hostile: list[Callable[[], httpx.Response]] = [
        lambda: service.predict(oversized),
        lambda: service.post("/v1/predictions", content=chunked(), headers=form),
        lambda: service.predict(bomb),
        lambda: service.predict(oversized[: 60 * 2**20]),
    ]
    for name, huge in huge_photos(photo).items():
        with ThreadPoolExecutor(8 + 2 * len(hostile)) as pool:
            uploads, others = [pool.submit(service.predict, huge) for _ in range(8)], Counter[int]()
            while not all(upload.done() for upload in uploads):
                others.update(pool.map(lambda send: send().status_code, hostile * 2))
        status = Path(f"/proc/{service.process.pid}/status").read_text()
        peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
        answers = Counter(upload.result().status_code for upload in uploads)
        print(f"8 x 200 MP {name}: {dict(answers)}; hostile uploads: {dict(others)}; peak so far {peak:.0f} MB")
        assert peak < MEMORY_CAP


def main() -> None:
    photos = sample_photos(200)
    requests = [raw_upload(saved(photo, quality=90)) for photo in photos]
    with tempfile.TemporaryDirectory() as folder, serving(folder) as service:
        soak(service, requests)
        overload(service, requests)
        siege(service, photos[0])
        assert service.predict(saved(photos[0])).is_success


if __name__ == "__main__":
    main()
