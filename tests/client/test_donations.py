"""Whatever was sent can be withdrawn, and "erased" is said only when it is certain."""

import uuid

import httpx
import pytest

from biteai.client import BiteAIError, Client, ErasureUnconfirmedError, InvalidFieldError, UnavailableError
from tests.client.network import problem, refuse_connection


@pytest.fixture
def api(start_api):
    return start_api()


def kept(api):
    with Client(api.url, reviewer_token=api.new_token(uuid.uuid4().hex), transport=api.transport) as reviewer:
        return [item.id for item in reviewer.submissions().items]


def lose_replies(network):
    def lose(request):
        network.deliver(request)
        raise httpx.ReadTimeout("timed out")

    network.on_upload(lose)


def test_the_secret_and_the_store_are_saved_before_the_upload(client, network, bite):
    saved = []
    network.on_upload(lambda _: saved.extend(Client().contributions()))
    prediction = client.classify(bite, contribute=True)
    [donation] = saved
    assert (donation.id, donation.delete_token) == (prediction.id, prediction.delete_token)
    assert donation.store_id == client.settings().store_id is not None
    assert [item.state for item in (donation, *client.contributions())] == ["unconfirmed", "stored"]
    assert donation.withdrawal_secret not in repr(donation)


def test_a_photo_whose_every_reply_was_lost_can_be_withdrawn(client, network, waits, bite):
    lose_replies(network)
    with pytest.raises(UnavailableError, match="may have kept the photo") as caught:
        client.classify(bite, contribute=True)
    [donation] = client.contributions()
    assert kept(network.api) == [donation.id] and donation.id in caught.value.detail
    client.withdraw(donation.id)
    assert kept(network.api) == client.contributions() == []


def test_an_upload_that_arrives_after_its_withdrawal_is_not_kept(client, network, waits, bite):
    network.on_upload(lambda _: httpx.Response(504))
    with pytest.raises(UnavailableError):
        client.classify(bite, contribute=True)
    client.withdraw(client.contributions()[0].id)
    assert network.deliver(network.uploads[0]).json()["stored"] is False
    assert kept(network.api) == []


@pytest.mark.parametrize(
    "refusal", [refuse_connection, lambda _: problem(401, "unauthorized"), lambda _: problem(503, "busy")]
)
def test_a_record_is_dropped_only_if_no_attempt_can_have_stored_the_photo(client, network, waits, bite, refusal):
    network.on_upload(refusal)
    with pytest.raises(BiteAIError):
        client.classify(bite, contribute=True)
    assert client.contributions() == []

    def lose_the_first_reply(request):
        network.on_upload(refusal)
        network.deliver(request)
        return httpx.Response(502)

    network.on_upload(lose_the_first_reply)
    with pytest.raises(BiteAIError):
        client.classify(bite, contribute=True)
    assert [donation.id for donation in client.contributions()] == kept(network.api) != []


@pytest.mark.parametrize(("keep", "contribute"), [("consented", True), ("all", False)])
def test_a_photo_that_could_not_be_withdrawn_is_not_sent(network, start_api, photo, monkeypatch, keep, contribute):
    network.api = start_api(keep_uploads=keep)
    monkeypatch.setenv("XDG_DATA_HOME", str(photo))
    with Client(network.url) as client, pytest.raises(BiteAIError, match="was not sent") as caught:
        client.classify(photo, contribute=contribute, answers={"fever": True})
    assert network.uploads == [] and caught.value.advice.urgency == "doctor_today"


def test_another_store_cannot_confirm_an_erasure(client, network, start_api, bite):
    donated, first = client.classify(bite, contribute=True), network.api
    network.api = start_api()
    for _ in range(2):
        with pytest.raises(ErasureUnconfirmedError, match="another store"):
            client.withdraw(donated.id)
    network.api = first
    assert kept(first) == [donated.id]
    client.withdraw(donated.id)
    assert kept(first) == client.contributions() == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (httpx.Response(202), "still erasing"),
        (httpx.Response(200, text="Sign in to this network"), "did not answer as a BiteAI service"),
        (httpx.Response(404, text="No such page"), "answered 404"),
        (problem(404, "not_found"), "nothing shows that this is the store"),
    ],
)
def test_the_token_is_kept_until_erasure_is_certain(client, network, bite, reply, words):
    donated = client.classify(bite, contribute=True)
    network.intercept = lambda _: reply
    with pytest.raises(UnavailableError, match=words):
        client.withdraw(donated.id)
    network.intercept = None
    client.withdraw(donated.id)
    assert kept(network.api) == client.contributions() == []


def test_a_photo_that_the_server_cannot_delete_yet_is_not_called_erased(client, network, start_api, tmp_path, bite):
    network.api = start_api(tmp_path)
    donated = client.classify(bite, contribute=True)
    [stored] = (tmp_path / "photos").iterdir()
    stored.unlink()
    stored.mkdir()  # a folder in its place stops even root
    for _ in range(2):
        with pytest.raises(ErasureUnconfirmedError, match="still erasing"):
            client.withdraw(donated.id)
    assert [donation.state for donation in client.contributions()] == ["erasing"]
    stored.rmdir()
    client.withdraw(donated.id)
    assert client.contributions() == []


def test_a_withdrawal_whose_first_reply_is_lost_is_confirmed_by_the_retry(client, network, waits, bite):
    def lose(request):
        network.intercept = None
        network.deliver(request)
        raise httpx.ReadError("Connection reset")

    donated = client.classify(bite, contribute=True)
    network.intercept = lose
    client.withdraw(donated.id)
    assert kept(network.api) == client.contributions() == []


def test_a_server_keeps_no_more_than_the_client_was_told(client, network, start_api, bite):
    client.settings()
    network.api = start_api(keep_uploads="all")
    assert not client.classify(bite).stored
    assert not client.classify(bite, told_keep="consented").stored
    assert kept(network.api) == client.contributions() == []


def test_a_server_that_keeps_everything_is_named_before_the_upload(network, start_api, bite, caplog):
    network.api = start_api(keep_uploads="all")
    logged = []
    network.on_upload(lambda _: logged.append(caplog.text))
    with Client(network.url) as client:
        prediction = client.classify(bite)
        assert "keeps every photo" in logged[0]
        assert [donation.id for donation in client.contributions()] == kept(network.api) == [prediction.id]


def test_a_store_that_was_replaced_gets_a_donation_only_once_it_is_known(client, network, start_api, bite):
    client.settings()
    network.api = start_api()
    assert not client.classify(bite, contribute=True).stored
    assert client.contributions() == []
    assert client.classify(bite, contribute=True).stored


def test_nothing_is_donated_to_a_store_with_no_id_yet(client, network, bite):
    settings = network.api.get("/v1/settings").json() | {"store_id": None}
    network.intercept = lambda request: httpx.Response(200, json=settings) if request.method == "GET" else None
    prediction = client.classify(bite, contribute=True)
    assert prediction.shortlist and (prediction.stored, prediction.not_stored_reason) == (False, "database_unavailable")
    assert kept(network.api) == client.contributions() == []


def test_the_client_makes_its_own_secrets(client, bite):
    with pytest.raises(InvalidFieldError, match="itself"):
        client.classify(bite, contribute=True, withdrawal_secret="0" * 64)
