import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from biteai.services.routes.pages import WEB_APP
from tests.support.browser import LAN_NAME, App
from tests.support.pictures import saved, skin
from tests.support.processes import require

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    require((WEB_APP / "index.html").exists(), "the web app: run scripts/build-web")
    camera = tmp_path_factory.mktemp("camera") / "skin.mjpeg"
    camera.write_bytes(saved(skin(size=(640, 480))) * 10)
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera}",
        f"--host-resolver-rules=MAP {LAN_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require(shutil.which("chromium"), "Chromium"), args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page on a new phone. Afterwards, checks that it called no other origin and broke no rule."""
    apps = []

    def open_page(url, before="", **options):
        context = browser.new_context(**{"viewport": {"width": 390, "height": 844}, "has_touch": True} | options)
        context.add_init_script(before)
        apps.append(App(context, url))
        return apps[-1]

    yield open_page
    for app in apps:
        app.page.context.close()
        assert {urlsplit(request.url.removeprefix("blob:")).netloc for request in app.requests} == {
            urlsplit(app.url).netloc
        }
        assert app.faults == []
