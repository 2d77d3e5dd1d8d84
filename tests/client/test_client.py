import asyncio
import io
import re

import httpx
import pytest
from PIL import Image

from biteai.client import AsyncClient, BiteAIError, Client, InvalidFieldError, PhotoError, UnavailableError
from biteai.shared.schemas.advice import Pattern
from tests.client.network import problem, refuse_connection
from tests.support.pictures import not_skin, saved, saved_turned, saved_with_location, skin
from tests.support.processes import ROOT
from tests.support.relay import Relay


def test_every_kind_of_source_gives_the_same_answer(tmp_path):
    data = saved_turned(skin(size=(256, 192)), 6)
    (tmp_path / "arm.HEIC").write_bytes(data)
    sources = [str(tmp_path / "arm.HEIC"), tmp_path / "arm.HEIC", data, io.BytesIO(data), Image.open(io.BytesIO(data))]
    with Client() as client:
        first, *others = (client.classify(source, skip_gate=True).probabilities for source in sources)
    assert first and others == [first] * 4


def test_a_tilde_is_the_home_folder_unless_a_file_has_that_name(photo, bite, monkeypatch):
    monkeypatch.setenv("HOME", str(photo.parent))
    monkeypatch.chdir(photo.parent)
    for name in ("~x.jpg", "~root"):
        (photo.parent / name).write_bytes(bite)
    client = Client()
    assert all(client.classify(name).shortlist for name in ("~/arm.jpg", "~x.jpg", "~root"))
    with pytest.raises(PhotoError, match="No such file"):
        client.classify("~missing.jpg")


def test_offline_served_and_async_agree(api, client, network, bite):
    async def classify(url):
        async with AsyncClient(url, transport=api.transport) as client:
            return await asyncio.gather(*(client.classify(bite, model="student") for _ in range(3)))

    served = client.classify(bite, model="student").probabilities
    [uploaded] = re.findall(rb"\xff\xd8.*\xff\xd9", network.uploads[0].content, re.DOTALL)
    assert Client().classify(uploaded, model="student").probabilities == pytest.approx(served, abs=1e-4)
    for url, expected in ((api.url, served), (None, api.predict(bite, model="student").json()["probabilities"])):
        for prediction in asyncio.run(classify(url)):
            assert prediction.probabilities == pytest.approx(expected, abs=1e-4)


def test_what_is_sent_is_small_and_has_no_metadata(client, network):
    assert client.classify(saved_with_location(skin().resize((4032, 3024)))).shortlist
    [upload] = network.uploads
    assert len(upload.content) < 60_000
    assert b"Secret" not in upload.content and b"Exif" not in upload.content


def test_a_photo_that_is_not_skin_is_not_sent_unless_asked(client, network):
    refused = client.classify(not_skin(), contribute=True)
    assert (refused.status, refused.not_stored_reason) == ("not_skin", "not_sent")
    assert network.uploads == client.contributions() == []
    assert client.classify(not_skin(), skip_gate=True).shortlist


def test_settings_and_install_id_outlast_the_client(network, bite):
    for _ in range(2):
        with Client(f"{network.url.removeprefix('http://')}/") as client:
            client.classify(bite)
            client.classify(bite)
    asked = [request for request in network.requests if request.method == "GET"]
    assert ["If-None-Match" in request.headers for request in asked] == [False, True]
    assert len({upload.headers["X-Install-Id"] for upload in network.uploads}) == 1


def test_a_dead_server_raises_and_cannot_hide_an_emergency(network, waits, bite):
    network.intercept, shown = refuse_connection, []
    with (
        Client(network.url, on_emergency=shown.append) as client,
        pytest.raises(UnavailableError, match="Cannot reach") as caught,
    ):
        client.classify(bite, answers={"faint": True}, region="AU")
    assert shown == [caught.value.advice]
    assert "000" in shown[0].next_step


def test_a_misspelt_answer_cannot_hide_an_emergency(bite):
    shown = []
    with pytest.raises(InvalidFieldError, match="fever") as caught:
        Client(on_emergency=shown.append).classify(bite, answers={"feever": False, "faint": True})
    assert shown == [caught.value.advice] and shown[0].urgency == "emergency"


def test_errors_say_what_is_wrong(client, bite, tmp_path):
    with pytest.raises(PhotoError, match="No such file"):
        client.classify(tmp_path / "missing.jpg")
    with pytest.raises(InvalidFieldError, match="a binary file"):
        client.classify(io.StringIO("arm.jpg"))
    with pytest.raises(InvalidFieldError, match="teacher, student"):
        client.classify(bite, model="oracle")
    with pytest.raises(BiteAIError) as caught:
        client.stats()
    assert (caught.value.status, caught.value.code) == (401, "unauthorized")
    with pytest.raises(InvalidFieldError, match="only to a server"):
        Client().classify(bite, contribute=True)
    with pytest.raises(InvalidFieldError, match="not a server's address"):
        Client("ftp://biteai.test")
    with pytest.raises(InvalidFieldError, match="Copy it again"):
        Client("biteai.test", api_key="“key”").classify(bite)


def test_advice_takes_the_photos_pattern():
    sore = Pattern(id="sore", name="A sore", confident=True, probabilities={"sore": 0.97})
    assert "photo:sore" in Client().advise(photo_pattern=sore).set_by


def test_a_language_reaches_the_prediction_and_any_error(client, bite):
    for each in (client, Client()):
        prediction = each.classify(bite, language="es", answers={"faint": True}, region="ES")
        assert prediction.advice.next_step == "Llame ahora al 112."
        with pytest.raises(PhotoError) as caught:
            each.classify(b"", language="pt")
        assert caught.value.advice.language == "pt"


def test_a_retry_waits_as_told_and_repeats_the_request(client, network, waits, bite):
    refusals = [problem(429, "rate_limited", retry_after=7), httpx.Response(502)]
    network.on_upload(lambda _: refusals.pop(0) if refusals else None)
    assert client.classify(bite).shortlist
    assert 7 <= waits[0] <= 9 and 0 < waits[1] < 1
    assert len(network.uploads) == 3
    assert len({(upload.headers["Idempotency-Key"], upload.content) for upload in network.uploads}) == 1


@pytest.mark.parametrize(
    ("status", "retry_after", "attempts"), [(503, 1, 4), (504, None, 4), (503, 61, 1), (500, None, 1), (422, 1, 1)]
)
def test_only_what_may_pass_soon_is_retried(client, network, waits, status, retry_after, attempts):
    network.intercept = lambda _: problem(status, "busy", retry_after)
    with pytest.raises(BiteAIError) as caught:
        client.settings()
    assert (caught.value.status, caught.value.retry_after) == (status, retry_after)
    assert len(network.requests) == attempts


def test_the_async_client_retries_a_reply_that_is_cut_short(api):
    class CutShort(httpx.AsyncByteStream):
        async def __aiter__(self):
            yield b"{"
            raise httpx.ReadError("Connection reset")

    replies = [httpx.Response(200, stream=CutShort()), httpx.Response(200, content=api.get("/v1/settings").content)]
    client = AsyncClient(api.url, transport=httpx.MockTransport(lambda _: replies.pop(0)))
    assert asyncio.run(client.settings()).default_model == "teacher"


def test_the_documented_transport_adds_its_header(network):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.DOTALL)
    [example] = (block for block in blocks if "transport=" in block)
    names = {}
    exec(example[: example.index("context =")], names)
    with Client(network.url, transport=names["Gateway"]()) as client:
        client.settings()
    assert "X-Gateway-Key" in network.requests[0].headers


def test_without_a_transport_the_environments_proxy_is_used(service, monkeypatch):
    with Relay("127.0.0.1", service.base_url.port) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "nothing.test")
        with Client(service.url) as client:
            client.settings()
    assert proxy.sent.startswith(f"GET {service.url}/v1/settings".encode())


def test_donate_review_and_withdraw(start_api):
    api = start_api()
    with Client(api.url, reviewer_token=api.new_token(), transport=api.transport) as client:
        donated = client.classify(saved(skin().resize((2400, 1800))), contribute=True, suggested_label="fleas")
        assert Image.open(io.BytesIO(client.submission_photo(donated.id))).size == (1024, 768)
        assert client.review(donated.id, "approve", "ticks").label == "ticks"
        assert [item.id for item in client.submissions(state="approved").items] == [donated.id]
        with Client(transport=api.transport) as later:
            later.withdraw(donated.id)
        assert client.stats().total.predictions == 0
        assert client.contributions() == []


def test_the_async_client_does_the_same(start_api, bite):
    api = start_api()

    async def walk():
        async with AsyncClient(api.url, reviewer_token=api.new_token(), transport=api.transport) as client:
            donated = await client.classify(bite, contribute=True)
            assert (await client.submission_photo(donated.id)).startswith(b"\xff\xd8")
            assert (await client.review(donated.id, "reject")).state == "rejected"
            assert [item.id for item in (await client.submissions(state="rejected")).items] == [donated.id]
            await client.withdraw(donated.id)
            return (await client.stats()).total.predictions, client.contributions()

    assert asyncio.run(walk()) == (0, [])
