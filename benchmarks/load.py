"""What the benchmarks share: photos, a load generator and a memory gauge."""

import asyncio
import io
import itertools
import os
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import uvloop
from PIL import Image

from biteai.shared.photos.decoding import read_photo
from tests.support.pictures import saved


@dataclass
class Tally:
    seconds: float = 0
    # Of the 200s alone.
    latencies: list[float] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def __str__(self) -> str:
        cuts = statistics.quantiles(self.latencies, n=100, method="inclusive")
        return f"{self.rate:.0f}/s ({cuts[49] * 1000:.0f}, {cuts[98] * 1000:.0f})"


def sample_photos(count: int) -> list[Image.Image]:
    """Spread over the folder that the command line names."""
    paths = sorted(Path(sys.argv[1]).rglob("*.jpg"))
    return [read_photo(path) for path in paths[:: max(1, len(paths) // count)][:count]]


def camera_jpegs(folder: Path) -> list[bytes]:
    """The 10 to 14 MP files. A HEIC is saved again as JPEG, which is all that the peers read."""
    files = (path for path in sorted(folder.iterdir()) if path.suffix.lower() in (".jpg", ".heic"))
    photos = ((path, read_photo(path, 4700)) for path in files)
    return [
        path.read_bytes() if path.suffix.lower() == ".jpg" else saved(photo, quality=92)
        for path, photo in photos
        if 10e6 <= photo.width * photo.height <= 14e6
    ]


def other_versions() -> dict[str, dict[str, str]]:
    """For each checkout that the command line names, the environment that runs its code."""
    return {
        f"BiteAI from {checkout.name}": {"PYTHONPATH": os.pathsep.join(map(str, checkout.glob("*/src")))}
        for checkout in (Path(name).resolve() for name in sys.argv[3:])
    }


def load(port: int, requests: list[bytes], seconds: float, connections: int = 8, pace: float = 0) -> Tally:
    """Each connection sends one request after another, at most one in `pace` seconds.

    Bare sockets, because the load shares its cores with the server.
    """
    tally, queue, begin = Tally(), itertools.cycle(requests), time.perf_counter()

    async def caller(number: int) -> None:
        await asyncio.sleep(pace * number / connections)
        while time.perf_counter() < begin + seconds:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            head = b""
            while (start := time.perf_counter()) < begin + seconds and b"connection: close" not in head:
                writer.write(next(queue))
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
                status = int(head.split()[1])
                tally.statuses[status] += 1
                assert status != 503 or b"retry-after" in head
                if status == 200:
                    tally.latencies.append(time.perf_counter() - start)
                if pace:
                    await asyncio.sleep(start + pace - time.perf_counter())
            writer.close()

    async def everyone() -> None:
        await asyncio.wait_for(asyncio.gather(*map(caller, range(connections))), seconds + 60)

    uvloop.run(everyone())
    tally.seconds = time.perf_counter() - begin
    return tally


def megabytes(pid: int) -> float:
    """Of a process and its children, with shared pages counted once."""
    return float(sum(member.memory_full_info().pss for member in _family(pid)) / 2**20)


def processor_seconds(pid: int) -> float:
    return float(sum(sum(member.cpu_times()[:2]) for member in _family(pid)))


@contextmanager
def without_server_logs() -> Iterator[None]:
    """A server's log is printed as it stops. That is wanted only after a failure."""
    try:
        with redirect_stdout(io.StringIO()) as logs:
            yield
    except Exception:
        print(logs.getvalue(), file=sys.stderr)
        raise


def _family(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
