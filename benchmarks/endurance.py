"""Overload, huge and hostile uploads, and a soak, against one service with default settings. Linux only.

python -m benchmarks.endurance FOLDER_OF_PHOTOS [mixed | repeats]
"""

import io
import itertools
import random
import re
import sys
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
from benchmarks.store import ROWS, made_up_row
from biteai.services.config import Config
from biteai.services.store.near_duplicates import join_group
from biteai.services.store.store import Store
from biteai.services.store.tables import likenesses, predictions
from biteai.shared.photos.perceptual_hash import bands, perceptual_hashes
from tests.support.pictures import saved
from tests.support.processes import Service, raw_upload, serving

MEMORY_CAP = 2048
SOAK_REQUESTS = 20_000
MIXED_ROUNDS = 48
MOST_CREEP = 40
HUGE = (16320, 12240)
# Encoding a 200 MP HEIC takes a while, so they are kept.
CACHE = Path("runs/huge-photos")


def overload(service: Service, requests: list[bytes]) -> None:
    port, connections = service.base_url.port, 1200
    capacity = load(port, requests, 3, 16).rate
    for times in (3, 10):
        with ThreadPoolExecutor(1) as pool:
            flood, probes = pool.submit(load, port, requests, 6, connections, connections / (times * capacity)), []
            while not flood.done():
                # On a new connection each time, as an orchestrator asks.
                reply = service.get("/healthz", headers={"Connection": "close"}).raise_for_status()
                probes.append(reply.elapsed.total_seconds() * 1000)
                time.sleep(0.1)
        tally = flood.result()
        offered = tally.statuses.total() / tally.seconds
        print(f"capacity {capacity:.0f}/s; offered {offered:.0f}/s: {dict(tally.statuses)}, {tally}")
        print(f"/healthz meanwhile: median {sorted(probes)[len(probes) // 2]:.0f} ms, worst {max(probes):.0f} ms")
    print(f"straight after: {load(port, requests, 2, 16)}")


def soak(service: Service, requests: list[bytes]) -> None:
    done = 0
    while done < SOAK_REQUESTS:
        done += len(load(service.base_url.port, requests, 10).latencies)
        print(f"after {done} requests: {megabytes(service.process.pid):.0f} MB")


def mixed(service: Service, photo: Image.Image) -> None:
    """Every format at several sizes, three at a time. Each decoder leaves the heap in a different state."""
    quick = {"WEBP": {"method": 0}, "AVIF": {"speed": 10}, "HEIF": {"enc_params": {"preset": "ultrafast"}}}
    sized = [photo.resize((width, width * 3 // 4)) for width in (600, 1400, 2400)]
    uploads = [
        saved(picture, kind, quality=60, compress_level=1, **quick.get(kind, {}))
        for kind in ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
        for picture in sized
    ]
    uploads += [upload[: len(upload) // 2] for upload in uploads[2::6]]
    chance, sizes = random.Random(0), [megabytes(service.process.pid)]
    with ThreadPoolExecutor(3) as pool:
        for _ in range(MIXED_ROUNDS):
            replies = pool.map(service.predict, chance.sample(uploads, len(uploads)))
            assert Counter(reply.status_code for reply in replies) == {200: 24, 422: 4}
            sizes.append(megabytes(service.process.pid))
    print(f"MB at the start and after each {4 * len(uploads)} mixed photos:", *map(round, sizes[::4]))
    assert max(sizes[4:]) < sizes[4] + MOST_CREEP


def repeats(photos: list[Image.Image]) -> None:
    """The repeat check of one donation, in a store whose hashes cluster as real ones do."""
    chance, real = random.Random(0), [perceptual_hashes(photo) for photo in photos]

    def near(value: int, bits: int) -> int:
        return value ^ sum(1 << bit for bit in chance.sample(range(64), bits))

    kinds: dict[str, Callable[[], list[int]]] = {
        "different photos": lambda: [near(value, 10) for value in chance.choice(real)],
        "copies of one photo": lambda: real[0],
    }
    for name, hashes in kinds.items():
        with tempfile.TemporaryDirectory() as folder, Store(Config(data_dir=folder)).database.write() as connection:
            rows = [made_up_row(number) for number in range(ROWS + 100)]
            connection.execute(predictions.insert(), rows)
            index = [
                {"prediction_id": row["id"], "band": band, "hash": f"{value:x}"}
                for row in rows[:ROWS]
                for value in [near(chance.choice(real)[0], 10) if name == "different photos" else real[0][0]]
                for band in bands(value)
            ]
            connection.execute(likenesses.insert(), index)
            donations, start = [(str(row["id"]), hashes()) for row in rows[ROWS:]], time.process_time()
            for donation in donations:
                join_group(connection, *donation)
            print(f"repeat check among {ROWS} {name}: {(time.process_time() - start) * 10:.1f} ms of processor time")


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
    only = sys.argv[2] if len(sys.argv) > 2 else None
    if only in (None, "repeats"):
        repeats(photos)
    if only in (None, "mixed"):
        with tempfile.TemporaryDirectory() as folder, serving(folder) as service:
            mixed(service, photos[0])
    if only:
        return
    requests = [raw_upload(saved(photo, quality=90)) for photo in photos]
    with tempfile.TemporaryDirectory() as folder, serving(folder) as service:
        soak(service, requests)
        overload(service, requests)
        siege(service, photos[0])
        assert service.predict(saved(photos[0])).is_success


if __name__ == "__main__":
    main()
