"""The withdrawal protocol of docs/api.md, and expiry. `store_api` runs on both kinds of store."""

import hashlib
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import Engine, event, select

from biteai.services.config import Config
from biteai.services.store.erasure import sweep
from biteai.services.store.store import Store
from biteai.services.store.tables import tombstones
from biteai.shared.withdrawal import delete_token_of, new_withdrawal_secret, prediction_id_of
from tests.support.api import assert_problem
from tests.support.pictures import saved, skin
from tests.support.processes import ROOT
from tests.support.relay import Relay
from tests.support.stores import donate, photo_keys, review, reviewer, rows


class Donor:
    """Knows only what it saved before uploading."""

    def __init__(self, api):
        self.api, self.secret = api, new_withdrawal_secret()
        self.store_id = api.get("/v1/settings").json()["store_id"]
        self.token = hashlib.sha256(f"delete {self.secret}".encode()).hexdigest()[:48]
        self.id = hashlib.sha256(f"id {self.token}".encode()).hexdigest()[:32]

    def upload(self, photo, contribute=True):
        return self.api.predict(photo, contribute=contribute, withdrawal_secret=self.secret, store_id=self.store_id)

    def withdraw(self):
        reply = self.api.withdraw(self.id, self.token)
        assert reply.headers["X-Store-Id"] == self.store_id
        return reply.status_code

    def state(self):
        status = self.api.donation_status(self.id, self.token).json()
        assert (status["id"], status["store_id"]) == (self.id, self.store_id)
        return status["state"]


@contextmanager
def undeletable(photo):
    """A folder in a file's place stops even root."""
    photo.unlink()
    photo.mkdir()
    yield
    photo.rmdir()
    photo.write_bytes(b"back")


def test_the_documented_example_is_right():
    token, prediction_id = re.findall(r"\| `([0-9a-f]{32,})` \|", (ROOT / "docs/api.md").read_text())
    assert (delete_token_of("0" * 64), prediction_id_of(token)) == (token, prediction_id)


def test_the_secret_alone_finds_and_erases_a_photo(store_api, store, bite):
    donor = Donor(store_api)
    assert donor.state() == "not_stored"
    result = donor.upload(bite).json()
    assert (result["id"], result["delete_token"], result["store_id"]) == (donor.id, donor.token, donor.store_id)
    assert donor.secret not in str(rows(store))
    assert donor.state() == "stored"
    assert (donor.withdraw(), donor.state(), donor.withdraw()) == (204, "erased", 404)
    assert not rows(store) and not photo_keys(store)


@pytest.mark.parametrize("uploaded_first", [False, True])
def test_no_upload_after_a_withdrawal_is_stored(store_api, store, bite, uploaded_first):
    donor = Donor(store_api)
    if uploaded_first:
        donor.upload(bite)
    assert donor.withdraw() == (204 if uploaded_first else 404)
    for contribute in (True, False):
        late = donor.upload(bite, contribute).json()
        assert (late["stored"], late["not_stored_reason"]) == (False, "no_consent")
        assert late["shortlist"]
    assert donor.state() == "erased"
    assert not rows(store) and not photo_keys(store)


def test_a_retry_with_the_same_idempotency_key_stays_erased(store_api, store, bite):
    def send():
        return store_api.predict(bite, {"Idempotency-Key": "1", "X-Install-Id": "me"}, contribute=True).json()

    first = send()
    assert store_api.donation_status(first["id"], first["delete_token"]).json()["state"] == "stored"
    assert store_api.withdraw(first["id"], first["delete_token"]).status_code == 204
    assert not send()["stored"]
    assert not rows(store) and not photo_keys(store)


def test_a_withdrawal_during_the_write_wins_and_is_not_called_certain(store_api, store, bite, monkeypatch):
    donor, put, meanwhile = Donor(store_api), store_api.store.photos.put, []

    def slow_put(key, content):
        meanwhile.extend([donor.state(), donor.withdraw(), donor.state()])
        put(key, content)

    monkeypatch.setattr(store_api.store.photos, "put", slow_put)
    assert donor.upload(bite).json()["not_stored_reason"] == "no_consent"
    assert meanwhile == ["not_stored", 202, "erasing"]
    assert donor.state() == "erased"
    assert not rows(store) and not photo_keys(store)


def test_in_any_order_of_uploads_and_a_withdrawal_nothing_is_left(store_env, store, start_api):
    replicas = [start_api(store_env["BITEAI_DATA_DIR"], store_timeout=60) for _ in range(2)]
    chance, photo = random.Random(0), saved(skin(size=(160, 120)))
    with ThreadPoolExecutor(4) as pool:
        for _ in range(15):
            donor = Donor(replicas[0])
            uploads = [
                pool.submit(api.predict, photo, contribute=True, withdrawal_secret=donor.secret) for api in replicas
            ]
            # Some work first, so that the withdrawal lands at different points of the uploads.
            for _ in range(chance.randrange(12)):
                donor.state()
            assert donor.withdraw() in (202, 204, 404)
            assert all(upload.result().is_success for upload in uploads)
            assert donor.state() == "erased"
    assert not rows(store) and not photo_keys(store)


def test_only_the_token_s_holder_can_ask_erase_or_block(store_api, bite):
    donor = Donor(store_api)
    assert store_api.withdraw(donor.id, "guess").status_code == 404
    assert donor.upload(bite).json()["stored"]
    for wrong in ("guess", donor.secret, donor.id):
        assert_problem(store_api.donation_status(donor.id, wrong), 401, "unauthorized")
        assert_problem(store_api.withdraw(donor.id, wrong), 401, "unauthorized")
    assert store_api.get(f"/v1/predictions/{donor.id}").status_code == 401
    for odd in ("%00", "%25", donor.id.upper()):
        assert store_api.withdraw(odd, donor.token).status_code == 404
    assert donor.state() == "stored"


def test_a_secret_holds_one_photo(store_api, store, bite):
    donor = Donor(store_api)
    assert not donor.upload(bite, contribute=False).json()["stored"]
    assert donor.upload(bite).json()["stored"] and donor.upload(saved(skin(), quality=80)).json()["stored"]
    refused = donor.upload(saved(skin(1)))
    assert_problem(refused, 422, "invalid_field", "another photo")
    assert refused.json()["advice"]
    assert len(rows(store)) == len(photo_keys(store)) == 1


def test_a_store_keeps_its_id_and_no_photo_that_is_meant_for_another(start_api, tmp_path, bite):
    donor, other = Donor(start_api(tmp_path)), start_api()
    assert Donor(start_api(tmp_path)).store_id == donor.store_id != Donor(other).store_id
    result = other.predict(bite, contribute=True, withdrawal_secret=donor.secret, store_id=donor.store_id).json()
    assert (result["stored"], result["store_id"]) == (False, Donor(other).store_id)
    assert not photo_keys(other.store)
    assert other.withdraw(donor.id, donor.token).headers["X-Store-Id"] == result["store_id"]


@pytest.mark.parametrize("finished_by", ["the donor", "the sweep"])
def test_erasure_is_not_certain_while_the_photo_cannot_be_deleted(start_api, tmp_path, bite, finished_by):
    donor = Donor(start_api(tmp_path))
    donor.upload(bite)
    with undeletable(next((tmp_path / "photos").iterdir())):
        assert (donor.withdraw(), donor.state(), donor.withdraw()) == (202, "erasing", 202)
    if finished_by == "the sweep":
        sweep(donor.api.store)
    assert donor.withdraw() == (404 if finished_by == "the sweep" else 204)
    assert donor.state() == "erased" and not photo_keys(donor.api.store)


def test_a_tombstone_is_an_id_that_expires(store_api, store):
    donor = Donor(store_api)
    donor.withdraw()
    with store.database.read() as connection:
        [tombstone] = connection.execute(select(tombstones)).mappings()
    assert set(tombstone) == {"id", "expires_at"}
    for days, state in ((29, "erased"), (31, "not_stored")):
        sweep(store, datetime.now(UTC) + timedelta(days))
        assert donor.state() == state


def test_sqlite_needs_no_returning(start_api, monkeypatch):
    """SQLite gained it in 3.35, and long-lived systems ship older ones."""
    monkeypatch.setattr("sqlite3.dbapi2.sqlite_version_info", (3, 31, 1))
    statements = []

    def record(connection, cursor, statement, *_):
        if connection.dialect.name == "sqlite":
            statements.append(statement)

    event.listen(Engine, "before_cursor_execute", record)
    try:
        api = start_api(photo_days=1)
        api.new_token()
        first, _ = donate(api, 0), donate(api, 1)
        assert api.withdraw(first["id"], first["delete_token"]).status_code == 204
        sweep(api.store, datetime.now(UTC) + timedelta(2))
    finally:
        event.remove(Engine, "before_cursor_execute", record)
    assert sum(statement.startswith("DELETE FROM predictions") for statement in statements) == 2
    assert not [statement for statement in statements if "RETURNING" in statement]


@pytest.mark.parametrize("store_env", ["postgres-s3"], indirect=True)
def test_s3_needs_no_bulk_delete(stack, store_env, store, start_api, monkeypatch):
    with Relay(stack.hosts["seaweedfs"], 8333) as relay:
        monkeypatch.setenv("AWS_ENDPOINT", f"http://127.0.0.1:{relay.port}")
        api = start_api()
        given = donate(api)
        assert api.withdraw(given["id"], given["delete_token"]).status_code == 204
    assert b"DELETE /photos/" in relay.sent and b"?delete" not in relay.sent
    assert not photo_keys(store)


def test_only_rows_without_photos_and_rejected_photos_expire(store_api, store, bite):
    store_api.predict(bite)
    waiting, approved, rejected = (donate(store_api, seed)["id"] for seed in range(3))
    headers = reviewer(store)
    review(store_api, headers, approved)
    review(store_api, headers, rejected, "reject")
    for days, left in ((6, 4), (8, 3), (31, 2), (3650, 2)):
        sweep(store, datetime.now(UTC) + timedelta(days))
        assert len(rows(store)) == left
    assert [row["id"] for row in rows(store)] == [waiting, approved]
    assert photo_keys(store) == {row["photo_key"] for row in rows(store)}

    limited = Store(Config(photo_days=90))
    sweep(limited, datetime.now(UTC) + timedelta(91))
    limited.database.close()
    assert not rows(store) and not photo_keys(store)
