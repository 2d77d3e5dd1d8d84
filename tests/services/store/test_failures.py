"""Crashes, outages, simultaneous starts, and restoring from a backup."""

import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest

from biteai.services.store.erasure import sweep
from biteai.shared.photos.decoding import decode_photo
from tests.support.api import bearer
from tests.support.pictures import saved, skin
from tests.support.processes import eventually, serving
from tests.support.relay import Relay
from tests.support.stores import photo_keys, rows

ONLY_POSTGRES = pytest.mark.parametrize("store_env", ["postgres-s3"], indirect=True)


@pytest.fixture
def server(store_env):
    with serving(store_env["BITEAI_DATA_DIR"], env=store_env) as running:
        yield running


def assert_answered_but_not_stored(server, photo, reason):
    result = server.predict(photo, contribute=True).json()
    assert result["shortlist"]
    assert (result["stored"], result["not_stored_reason"]) == (False, reason)
    assert server.get("/readyz").json() == {"status": "ok", "store": reason}


def assert_storing_resumes(server, photo):
    eventually(lambda: server.predict(photo, contribute=True).json()["stored"])


@pytest.mark.slow
def test_replicas_can_start_together(store_env, store, bite):
    with ExitStack() as running:
        folder = store_env["BITEAI_DATA_DIR"]
        servers = [running.enter_context(serving(folder, *more, wait=False)) for more in ([], [], ["--workers", 2])]
        for server in servers:
            server.wait_until_ready()
        with ThreadPoolExecutor(6) as pool:
            assert all(pool.map(lambda server: server.predict(bite, contribute=True).json()["stored"], servers * 8))
    assert len(rows(store)) == 24


@pytest.mark.slow
def test_every_acknowledged_photo_survives_kill_9(server, store):
    photos, acknowledged = [saved(skin(seed)) for seed in range(6)], []

    def upload(photo):
        with suppress(httpx.TransportError):
            for _ in range(500):
                if (result := server.predict(photo, contribute=True).json())["stored"]:
                    acknowledged.append(result["id"])

    with ThreadPoolExecutor(6) as pool:
        uploads = pool.map(upload, photos)
        eventually(lambda: len(acknowledged) >= 40)
        os.kill(server.process.pid, signal.SIGKILL)
        list(uploads)

    kept = {row["id"]: row["photo_key"] for row in rows(store) if row["photo_key"]}
    assert set(acknowledged) <= set(kept)
    assert all(decode_photo(store.photos.get(key)).size == (480, 360) for key in kept.values())
    sweep(store, datetime.now(UTC) + timedelta(hours=1))
    assert photo_keys(store) == set(kept.values())


@ONLY_POSTGRES
@pytest.mark.parametrize("failure", ["drop", "hang"])
@pytest.mark.parametrize(
    ("name", "port", "reason"),
    [("postgres", 5432, "database_unavailable"), ("seaweedfs", 8333, "photo_store_unavailable")],
)
def test_people_get_answers_through_an_outage(stack, store_env, bite, name, port, reason, failure):
    with Relay(stack.hosts[name], port) as relay:
        address = f"127.0.0.1:{relay.port}"
        env = {
            key: value.replace(f"{stack.hosts[name]}:{port}", address).replace(f"@{stack.hosts[name]}/", f"@{address}/")
            for key, value in store_env.items()
        }
        with serving(env["BITEAI_DATA_DIR"], env=env) as server:
            assert_storing_resumes(server, bite)
            getattr(relay, failure)()
            assert_answered_but_not_stored(server, bite, reason)
            assert server.predict(bite).json()["shortlist"]
            relay.mend()
            assert_storing_resumes(server, bite)


@ONLY_POSTGRES
def test_a_frozen_database_is_named_and_hangs_nothing(stack, store_env, bite):
    def send_to_postgres(number):
        # Each of its processes leads a group of its own.
        postmaster = stack.processes["postgres"].pid
        os.kill(postmaster, number)
        for child in Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), number)

    with serving(store_env["BITEAI_DATA_DIR"], env={"BITEAI_DATABASE_TIMEOUT": "2"}) as server:
        assert_storing_resumes(server, bite)
        given = server.predict(bite, contribute=True).json()
        try:
            send_to_postgres(signal.SIGSTOP)
            assert server.withdraw(given["id"], given["delete_token"]).json()["code"] == "database_unavailable"
            assert server.get("/readyz").json()["store"] == "database_unavailable"
            send_to_postgres(signal.SIGCONT)
            eventually(lambda: server.get("/readyz").json()["store"] == "ok")
            assert server.withdraw(given["id"], given["delete_token"]).status_code == 204

            send_to_postgres(signal.SIGSTOP)
            assert_answered_but_not_stored(server, bite, "database_unavailable")
            server.process.terminate()
            server.process.wait(30)
        finally:
            send_to_postgres(signal.SIGCONT)


@ONLY_POSTGRES
def test_the_service_starts_before_its_database(stack, store_env, bite):
    with Relay(stack.hosts["postgres"], 5432) as relay:
        relay.drop()
        url = store_env["BITEAI_DATABASE_URL"].replace(stack.hosts["postgres"], f"127.0.0.1:{relay.port}")
        with serving(store_env["BITEAI_DATA_DIR"], env={"BITEAI_DATABASE_URL": url}) as server:
            assert_answered_but_not_stored(server, bite, "database_unavailable")
            assert server.withdraw("0" * 32, "token").json()["code"] == "database_unavailable"
            relay.mend()
            assert_storing_resumes(server, bite)


def test_people_get_answers_when_the_disk_is_full(tmp_path, bite):
    resource = pytest.importorskip("resource")
    with serving(tmp_path) as server:
        unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
        assert_answered_but_not_stored(server, bite, "database_unavailable")
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert_storing_resumes(server, bite)


def test_a_write_that_was_given_up_on_keeps_no_photo(start_api, tmp_path, bite):
    server = start_api(tmp_path, store_timeout=1)
    with closing(sqlite3.connect(tmp_path / "biteai.sqlite3")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert_answered_but_not_stored(server, bite, "database_unavailable")
        other.rollback()
        assert_storing_resumes(server, bite)
        eventually(lambda: len(list((tmp_path / "photos").iterdir())) == 1)


def test_a_backup_restores(store_api, start_api, store_env, store, request, tmp_path, bite):
    """The steps of docs/deployment.md: the database first, then the photos."""
    given, headers = store_api.predict(bite, contribute=True).json(), bearer(store_api.new_token())
    restored = tmp_path / "restored"
    (restored / "photos").mkdir(parents=True)
    settings = {"photo_store_url": str(restored / "photos")}
    if url := store_env.get("BITEAI_DATABASE_URL"):
        stack, name, dump = request.getfixturevalue("stack"), url.rsplit("/")[-1], tmp_path / "dump"
        steps = [("pg_dump", "-Fc", "-f", dump, name), ("createdb", f"{name}_2")]
        for step in [*steps, ("pg_restore", "--clean", "--if-exists", "-d", f"{name}_2", dump)]:
            assert stack.sql(*step).returncode == 0
        for key in photo_keys(store):
            (restored / "photos" / key).write_bytes(store.photos.get(key))
        settings["database_url"] = f"{url}_2"
    else:
        data = Path(store_env["BITEAI_DATA_DIR"])
        with closing(sqlite3.connect(data / "biteai.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(restored / "biteai.sqlite3")])
        shutil.copytree(data / "photos", restored / "photos", dirs_exist_ok=True)

    photo = f"/v1/admin/submissions/{given['id']}/photo"
    copy = start_api(restored, **settings)
    assert decode_photo(copy.get(photo, headers=headers).content).size == (480, 360)
    assert copy.withdraw(given["id"], given["delete_token"]).status_code == 204
    assert store_api.get(photo, headers=headers).is_success
