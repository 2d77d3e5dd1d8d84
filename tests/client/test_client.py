import asyncio
import io
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from PIL import Image

from biteai.client import AsyncClient, BiteAIError, Client, InvalidFieldError, PhotoError, UnavailableError
from tests.support.pictures import not_skin, saved, saved_turned, saved_with_location, skin
from tests.support.processes import free_port, serving
from tests.support.relay import Relay


@pytest.fixture
def wire(service):
    """A client, and every byte that it sends to the service."""
    with Relay("127.0.0.1", service.base_url.port) as relay, Client(f"127.0.0.1:{relay.port}/") as client:
        yield client, relay.sent


def test_every_kind_of_source_gives_the_same_answer(tmp_path):
    data = saved_turned(skin(), 6)
    (tmp_path / "arm.HEIC").write_bytes(data)
    sources = [str(tmp_path / "arm.HEIC"), tmp_path / "arm.HEIC", data, io.BytesIO(data), Image.open(io.BytesIO(data))]
    with Client() as client:
        first, *others = (client.classify(source).probabilities for source in sources)
    assert first and others == [first] * 4


def test_offline_served_and_async_agree(service, bite):
    async def classify(url):
        async with AsyncClient(url) as client:
            return await asyncio.gather(*(client.classify(bite, model="student") for _ in range(3)))

    expected = service.predict(bite, model="student").json()["probabilities"]
    for prediction in asyncio.run(classify(service.url)) + asyncio.run(classify(None)):
        assert prediction.probabilities == pytest.approx(expected, abs=0.05)


def test_what_is_sent_is_small_and_has_no_metadata(wire):
    client, sent = wire
    assert client.classify(saved_with_location(skin().resize((4032, 3024)))).shortlist
    assert len(sent) < 60_000
    assert b"Secret" not in sent and b"Exif" not in sent


def test_a_photo_that_is_not_skin_is_not_sent_unless_asked(wire):
    client, sent = wire
    assert client.classify(not_skin(), contribute=True).status == "not_skin"
    assert b"POST" not in sent
    assert client.classify(not_skin(), skip_gate=True).shortlist


def test_settings_and_install_id_outlast_the_client(service, bite):
    with Relay("127.0.0.1", service.base_url.port) as relay:
        for _ in range(2):
            with Client(f"http://127.0.0.1:{relay.port}") as client:
                client.classify(bite)
    lines = bytes(relay.sent).split(b"\r\n")
    assert sum(line.startswith(b"If-None-Match") for line in lines) == 1
    first, second = (line for line in lines if line.startswith(b"X-Install-Id"))
    assert first == second


def test_a_dead_server_raises_and_cannot_hide_an_emergency(bite):
    shown = []
    with (
        Client(f"http://127.0.0.1:{free_port()}", retries=1, on_emergency=shown.append) as client,
        pytest.raises(UnavailableError, match="Cannot reach") as caught,
    ):
        client.classify(bite, answers={"faint": True}, region="AU")
    assert shown == [caught.value.advice]
    assert shown[0].next_step == "Call 000 now."


def test_errors_say_what_is_wrong(service, bite, tmp_path):
    with Client(service.url) as client:
        with pytest.raises(PhotoError, match="No such file"):
            client.classify(tmp_path / "missing.jpg")
        with pytest.raises(InvalidFieldError, match="teacher, student"):
            client.classify(bite, model="oracle")
        with pytest.raises(BiteAIError) as caught:
            client.stats()
    assert (caught.value.status, caught.value.code) == (401, "unauthorized")
    with pytest.raises(InvalidFieldError, match="only to a server"):
        Client().classify(bite, contribute=True)


@contextmanager
def busy_at_first(service, uploads):
    """Stands before the service, and turns the first upload away."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(200, service.get(self.path).content)

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            uploads.append((time.monotonic(), self.headers["Idempotency-Key"]))
            if len(uploads) == 1:
                return self.answer(503, json.dumps({"title": "", "status": 503, "code": "busy", "detail": ""}).encode())
            return self.answer(
                200, service.post(self.path, content=body, headers=httpx.Headers(self.headers.items())).content
            )

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_retry_waits_as_told_and_repeats_its_key(service, bite):
    uploads = []
    with busy_at_first(service, uploads) as url, Client(url) as client:
        assert client.classify(bite).shortlist
    (refused_at, first_key), (retried_at, second_key) = uploads
    assert retried_at - refused_at >= 1
    assert first_key == second_key


def test_contribute_review_and_withdraw(tmp_path):
    with serving(tmp_path) as server, Client(server.url, reviewer_token=server.new_token()) as client:
        given = client.classify(saved(skin().resize((2400, 1800))), contribute=True, suggested_label="fleas")
        assert Image.open(io.BytesIO(client.submission_photo(given.id))).size == (1024, 768)
        assert client.review(given.id, "approve", "ticks").label == "ticks"
        assert [item.id for item in client.submissions(state="approved").items] == [given.id]
        with Client() as later:
            later.withdraw(given.id)
        assert client.stats().total.predictions == 0
        assert client.contributions() == []
