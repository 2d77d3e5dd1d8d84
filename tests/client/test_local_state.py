import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from biteai.client import Client, UnavailableError
from biteai.client.local_state import LocalState
from biteai.shared.inference.bundle import Bundle


def test_first_runs_at_once_make_one_install_id():
    start = threading.Barrier(16)

    def first_run(_):
        state = LocalState()
        start.wait()
        return state.install_id

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(first_run, range(16))) == {LocalState().install_id}


def test_a_home_that_cannot_be_written_still_classifies(network, photo, monkeypatch):
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(photo))
    with Client(network.url) as client:
        assert client.classify(photo).shortlist


def test_settings_that_an_older_client_cached_without_the_new_fields_are_not_trusted(network):
    reply = network.api.get("/v1/settings")
    stripped = {name: value for name, value in reply.json().items() if name != "store_id"}
    LocalState().cache_settings(network.url, json.dumps({"etag": reply.headers["ETag"], "settings": stripped}).encode())
    with Client(network.url) as client:
        assert client.settings().store_id == reply.json()["store_id"]


def test_a_servers_own_gate_is_checked_and_downloaded_once(network, bite):
    bundle = Bundle.open()
    # The same network with a doc string, which is field 6 of an ONNX model.
    gate = bundle.verified_path(bundle.gate.onnx).read_bytes() + b"\x32\x03new"
    settings = network.api.get("/v1/settings").text.replace(bundle.gate.onnx.sha256, hashlib.sha256(gate).hexdigest())
    downloads = [gate[:-1], gate]

    def serve(request):
        if request.method == "GET":
            return httpx.Response(200, content=downloads.pop(0) if "/models/" in request.url.path else settings)
        return None

    network.intercept = serve
    with Client(network.url) as client, pytest.raises(UnavailableError, match="checksum"):
        client.classify(bite)
    for _ in range(2):
        with Client(network.url) as client:
            assert client.classify(bite).shortlist
    assert downloads == []
