"""The pages and the files that they link to, at the root of a site and under a prefix."""

import hashlib
import mimetypes
import re
import shutil
from urllib.parse import urljoin

import httpx
import pytest

from biteai.client import Client
from biteai.services.routes.pages import WEB_APP
from tests.support.api import Api
from tests.support.processes import background, eventually, free_port, require


def assert_everything_is_under(base, bite, **options):
    def follow(page, link):
        url = urljoin(str(page.url), link)
        assert url.startswith(f"{base}/")
        return api.get(url).raise_for_status()

    api = Api(base, **options)
    for page in map(api.get, ("/", "/admin", "/docs")):
        for link in re.findall(r"""(?:src=|href=|url: )["']([^"'#:]+)["']""", page.raise_for_status().text):
            follow(page, link)
    document = follow(page, "openapi.json")
    assert urljoin(str(document.url), document.json()["servers"][0]["url"]) == f"{base}/"
    [file, *_] = api.get("/v1/settings").json()["models"][0]["files"]
    assert hashlib.sha256(api.get(file["url"]).content).hexdigest() == file["sha256"]
    with Client(base, **options) as client:
        assert client.classify(bite).shortlist
    api.close()
    return file["url"]


@pytest.mark.slow
def test_behind_a_real_proxy_with_no_setting(service, tmp_path, bite):
    caddy, port = require(shutil.which("caddy"), "Caddy"), free_port()
    route = f"handle_path /biteai/* {{\nreverse_proxy {service.url}\n}}\nhandle {{\nrespond 404\n}}"
    (tmp_path / "Caddyfile").write_text(f"{{\nadmin off\n}}\nhttp://:{port} {{\nbind 127.0.0.1\n{route}\n}}\n")
    with background([caddy, "run"], {"XDG_CONFIG_HOME": str(tmp_path)}, cwd=tmp_path):
        eventually(lambda: httpx.get(f"http://127.0.0.1:{port}/biteai/healthz").is_success)
        assert_everything_is_under(f"http://127.0.0.1:{port}/biteai", bite)


def test_a_root_path_suits_a_proxy_that_keeps_the_prefix_and_one_that_does_not(start_api, bite):
    api = start_api(root_path="/biteai/")
    model_url = assert_everything_is_under(f"{api.url}/biteai", bite, transport=api.transport)
    assert api.get(urljoin(f"{api.url}/biteai/", model_url)).url.path.startswith("/biteai/v1/models/")
    assert api.get("/biteai").headers["Location"] == "/biteai/"
    assert api.get("/static-offline-docs/swagger-ui.css").is_success and api.predict(bite).is_success


def test_types_do_not_come_from_the_registry(api, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    assert api.get("/static-offline-docs/swagger-ui-bundle.js").headers["Content-Type"].startswith("text/javascript")


@pytest.mark.slow
def test_the_app_s_large_files_are_compressed_and_typed(api):
    require(WEB_APP.exists(), "scripts/build-web")
    for pattern, kind in (("*.wasm", "application/wasm"), ("*.js", "text/javascript")):
        path = max((WEB_APP / "assets").glob(pattern), key=lambda path: path.stat().st_size)
        headers = api.head(f"/assets/{path.name}", headers={"Accept-Encoding": "gzip"}).headers
        assert headers["Content-Type"].startswith(kind) and headers["Content-Encoding"] == "gzip"
        assert int(headers["Content-Length"]) < path.stat().st_size / 2
        packed = api.head(f"/assets/{path.name}", headers={"Accept-Encoding": "gzip, br"}).headers
        assert packed["Content-Type"] == headers["Content-Type"]
        assert packed["Content-Encoding"] == ("br" if path.suffix == ".wasm" else "gzip")
        assert int(packed["Content-Length"]) <= int(headers["Content-Length"])


@pytest.mark.parametrize("path", ["/v1/settings", "/v1/advice/rules"])
def test_large_documents_are_compressed_for_those_who_ask(api, path):
    packed, plain = api.get(path), api.get(path, headers={"Accept-Encoding": "identity"})
    assert packed.content == plain.content and "Content-Encoding" not in plain.headers
    assert int(packed.headers["Content-Length"]) < len(plain.content) / 2
