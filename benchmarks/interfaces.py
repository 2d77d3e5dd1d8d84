"""Everything else that people wait for: other formats and models, the command, the client and the browser.

python -m benchmarks.interfaces FOLDER_OF_PHOTOS
"""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from playwright.sync_api import sync_playwright

from benchmarks.load import sample_photos
from biteai.client import Client
from tests.support.pictures import saved
from tests.support.processes import Service, serving, succeed
from tests.support.relay import Relay

Item = TypeVar("Item")


def report[Item](name: str, action: Callable[[Item], object], items: Iterable[Item]) -> None:
    times = []
    for item in items:
        start = time.perf_counter()
        action(item)
        times.append(time.perf_counter() - start)
    print(f"{statistics.median(times) * 1000:8.1f} ms  {name}", flush=True)


def browser_gate(service: Service) -> None:
    """The app marks each run of the gate on the page's performance timeline."""
    camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=camera).new_page()
        page.goto(service.url)
        page.get_by_role("link", name="Live camera").click()
        page.wait_for_timeout(10_000)
        times = page.evaluate("performance.getEntriesByName('gate').map(entry => entry.duration)")
    print(f"{statistics.median(times):8.1f} ms  the browser's gate, for each of {len(times)} frames")


def main() -> None:
    photos = sample_photos(1000)
    small = [saved(photo.resize((512, 384)), quality=90) for photo in photos[::20]]
    large = [photo.resize((4032, 3024)) for photo in photos[::200]]
    jpegs = [saved(photo) for photo in large]
    heics = [saved(photo, "HEIF", quality=60, tile_size=512, enc_params={"preset": "ultrafast"}) for photo in large]
    with tempfile.TemporaryDirectory() as temporary, serving(Path(temporary, "data")) as service:
        folder = Path(temporary, "photos")
        folder.mkdir()
        for number, photo in enumerate(photos):
            photo.save(folder / f"{number}.jpg", quality=90)
        (phone := Path(temporary, "phone.jpg")).write_bytes(jpegs[0])

        report("512 px JPEG, teacher", service.predict, small)
        report("512 px JPEG, student", lambda photo: service.predict(photo, model="student"), small)
        report("12 MP JPEG", service.predict, jpegs * 3)
        report("12 MP HEIC with no thumbnail", service.predict, heics)
        report(
            "a contribution of 1024 px",
            lambda photo: service.predict(photo, contribute=True),
            [saved(p.reduce(4)) for p in large] * 3,
        )
        report("biteai --help", lambda _: succeed("biteai", "--help"), range(5))
        report("one 12 MP photo from a cold command", lambda _: succeed("biteai", "classify", phone), range(5))
        for name, more in (("locally", []), ("through a server", ["--server", service.url])):
            report(
                f"{len(photos)} photos {name}",
                lambda more: succeed("biteai", "classify", folder, "--json", *more),
                [more],
            )

        with Relay("127.0.0.1", service.base_url.port) as relay, Client(f"127.0.0.1:{relay.port}") as client:
            report("12 MP JPEG through the client", client.classify, jpegs)
            print(f"{len(relay.sent) / len(jpegs) / 1024:8.1f} KB  sent for each")
        browser_gate(service)


if __name__ == "__main__":
    main()
