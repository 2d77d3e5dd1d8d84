import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from biteai.services.routes.pages import WEB_APP
from tests.support.browser import LAN_NAME, App
from tests.support.pictures import saved, skin
from tests.support.processes import require
from tests.web.proxy import UPLOAD, Proxy, changing, refusing

PATIENCE = 90_000
expect.set_options(timeout=PATIENCE)

# What the server says of every photo, so that no test depends on what a model makes of a drawing.
READING = {
    "status": "uncertain",
    "label": None,
    "shortlist": ["mosquitos", "fleas"],
    "probabilities": {"mosquitos": 0.6, "fleas": 0.3, "bed_bugs": 0.1},
    "pattern": {"id": "bump", "name": "Bumps", "confident": True, "probabilities": {"bump": 0.95, "spots": 0.05}},
}


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    require((WEB_APP / "index.html").exists(), "the web app: run scripts/build-web")
    camera = tmp_path_factory.mktemp("camera") / "skin.mjpeg"
    camera.write_bytes(saved(skin(size=(640, 480))) * 10)
    flags = [
        "--disable-gpu",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera}",
        f"--host-resolver-rules=MAP {LAN_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require(shutil.which("chromium"), "Chromium"), args=flags)


@pytest.fixture
def proxy(api):
    """Without the device's runtime, which takes seconds to start: `visit(models=True)` lets it through."""
    running = Proxy(api)
    running.rules |= {"/assets/runtime": refusing(404), "/v1/models/": refusing(404), UPLOAD: changing(**READING)}
    yield running
    running.close()


@pytest.fixture
def visit(browser, proxy):
    """Opens the app on a new small phone. Afterwards, checks that it called no other origin and broke no rule."""
    opened = []

    def open_page(url="", *, country="GB", models=False, before="", **options):
        if models:
            del proxy.rules["/assets/runtime"], proxy.rules["/v1/models/"]
        phone = {"viewport": {"width": 360, "height": 640}, "locale": "en-GB", "service_workers": "block"}
        context, requests = browser.new_context(**phone | options), []
        context.set_default_timeout(PATIENCE)
        context.on("request", lambda request: requests.append(request.url))
        if country:
            context.add_init_script(f"""if (location.host) localStorage["biteai:country"] ??= '"{country}"'""")
        context.add_init_script(before)
        opened.append((App(context, url if "://" in url else proxy.url + url, proxy), requests))
        return opened[-1][0]

    yield open_page
    for app, requests in opened:
        app.page.context.close()
        assert {urlsplit(url.removeprefix("blob:")).netloc for url in requests} == {urlsplit(app.url).netloc}
        assert app.faults == []
