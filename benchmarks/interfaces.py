"""Everything else that people wait for: other formats and models, the command, the client and the browser.

python -m benchmarks.interfaces FOLDER_OF_PHOTOS FOLDER_OF_CAMERA_FILES [CHECKOUT_OF_ANOTHER_VERSION]
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.load import camera_jpegs, other_versions, sample_photos, without_server_logs
from benchmarks.rounds import client_jpegs
from biteai.client import Client
from biteai.shared.photos.formats import open_image
from tests.support.pictures import saved
from tests.support.processes import Service, serving, succeed
from tests.support.relay import Relay

FOLDER_ROUNDS = 2
# The student is fetched after the gate is ready, for use offline.
_BYTES_BEFORE_CHECK = """[...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
    .filter((entry) => !entry.name.includes("student"))
    .reduce((sum, entry) => sum + entry.transferSize, 0)"""
Figures = dict[str, str]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms[Item](action: Callable[[Item], object], items: Iterable[Item]) -> str:
    return f"{statistics.median(seconds(partial(action, item)) for item in items) * 1000:,.1f} ms"


def over_http(service: Service, jpegs: list[bytes]) -> Figures:
    def predict(photo: bytes, **fields: object) -> None:
        service.predict(photo, **fields).raise_for_status()

    small, heics = client_jpegs(), defaultdict(list)
    for path in sorted(Path(sys.argv[2]).glob("*.heic", case_sensitive=False)):
        image = open_image(data := path.read_bytes())
        if 10e6 <= image.width * image.height <= 14e6:
            heics["a thumbnail" if image.info["thumbnails"] else "no thumbnail"].append(data)
    photos = sample_photos(15)
    figures = {
        "A 512 px JPEG over HTTP, teacher": median_ms(predict, small),
        "A 512 px JPEG over HTTP, student": median_ms(partial(predict, model="student"), small),
        "A 12 MP JPEG over HTTP": median_ms(predict, jpegs * 3),
        **{f"A 12 MP HEIC with {kind}": median_ms(predict, files * 3) for kind, files in heics.items()},
        "A donation of 1024 px, until it is durable": median_ms(
            partial(predict, contribute=True), [saved(photo.resize((1024, 768))) for photo in photos]
        ),
    }
    with Relay("127.0.0.1", service.base_url.port) as relay, Client(f"127.0.0.1:{relay.port}") as client:
        # These show no skin, and would not be sent.
        taken = median_ms(partial(client.classify, skip_gate=True), jpegs * 3)
        sent = len(relay.sent) / len(jpegs * 3) / 1024
    return figures | {"A 12 MP JPEG through the Python client": f"{taken}, and {sent:.0f} KB sent"}


def in_browser(service: Service) -> Figures:
    """The app marks each run of the gate on the page's performance timeline."""
    camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=camera)
        # What a service worker hands over counts as no bytes.
        page = browser.new_page(service_workers="block")
        page.goto(service.url)
        page.get_by_role("link", name="Live camera").click()
        gate_runs = "performance.getEntriesByName('gate').map(entry => entry.duration)"
        while len(times := page.evaluate(gate_runs)) < 10:
            assert page.evaluate("performance.now()") < 60_000, "the gate does not run"
            page.wait_for_timeout(200)
        downloaded = page.evaluate(_BYTES_BEFORE_CHECK)
    return {
        "The browser's gate, for one frame in Chromium": f"{statistics.median(times):.0f} ms",
        "The browser's download before its first check": f"{downloaded / 2**20:.1f} MB",
    }


def commands(services: dict[str, Service], folder: Path, jpeg: bytes) -> list[str]:
    """Each version's command, against its own server. The versions take turns."""
    (photos := folder / "photos").mkdir()
    for number, photo in enumerate(sample_photos(1000)):
        photo.save(photos / f"{number}.jpg", quality=90)
    (phone := folder / "phone.jpg").write_bytes(jpeg)
    trials = {
        "`biteai --help`": (3, ["--help"]),
        "One 12 MP photo from a cold command": (3, ["classify", phone]),
        "1,000 photos, locally": (FOLDER_ROUNDS, ["classify", photos, "--json"]),
        "1,000 photos, through a server on the same cores": (FOLDER_ROUNDS, ["classify", photos, "--json", "--server"]),
    }
    table = [f"| | {' | '.join(services)} |"]
    for trial, (rounds, arguments) in trials.items():
        times = defaultdict(list)
        for name, service in [*services.items()] * rounds:
            url = [service.url] if "--server" in arguments else []
            times[name].append(seconds(partial(succeed, "biteai", *arguments, *url, env=service.env)))
        table.append(f"| {trial} | {' | '.join(f'{statistics.median(taken):.2f} s' for taken in times.values())} |")
    return table


def main() -> None:
    jpegs = camera_jpegs(Path(sys.argv[2]))
    with without_server_logs(), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ |= {"XDG_DATA_HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
        services = {
            name: stack.enter_context(serving(folder / name, env=env))
            for name, env in {"BiteAI": {}, **other_versions()}.items()
        }
        figures = over_http(services["BiteAI"], jpegs) | in_browser(services["BiteAI"])
        table = commands(services, folder, jpegs[0])
    print("| What | Takes |", *(f"| {name} | {figure} |" for name, figure in figures.items()), "", *table, sep="\n")


if __name__ == "__main__":
    main()
