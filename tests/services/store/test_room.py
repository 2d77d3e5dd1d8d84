"""Donors cannot fill the store, and a full store can still erase."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from sqlalchemy import Engine, event, select

from biteai.services.config import Config
from biteai.services.store import erasure, near_duplicates
from biteai.services.store.tables import likenesses, predictions, tombstones
from biteai.shared.photos.perceptual_hash import bands
from tests.support.api import bearer
from tests.support.processes import eventually
from tests.support.stores import donate, photo_keys, rows


def assert_answered_over_quota(response, quota):
    result = response.json()
    assert result["shortlist"]
    assert (result["stored"], result["not_stored_reason"], result["quota"]) == (False, "photo_store_unavailable", quota)


def test_a_full_store_keeps_no_more_until_a_photo_is_withdrawn(store_env, start_api, bite):
    api = start_api(store_env["BITEAI_DATA_DIR"], max_photos=2)
    first, _ = donate(api, withdrawal_secret="a" * 32), donate(api, 1)
    assert_answered_over_quota(api.predict(bite, contribute=True), "store_full")
    eventually(lambda: api.get("/readyz").json()["store"] == "store_full")
    assert donate(api, withdrawal_secret="a" * 32)["id"] == first["id"]
    assert api.withdraw(first["id"], first["delete_token"]).status_code == 204
    donate(api, 2)
    assert len(photo_keys(api.store)) == 2


def test_one_caller_s_limit_leaves_room_for_others(start_api, bite):
    api = start_api(donation_limit="2/day", api_keys="greedy, other")
    api.headers.update(bearer("greedy"))
    for secret in ("a", "a", "a", "b"):
        donate(api, withdrawal_secret=secret * 32)
    assert_answered_over_quota(api.predict(bite, contribute=True), "donation_limit")
    assert api.get("/readyz").json()["store"] == "ok"
    assert api.predict(bite, bearer("other"), contribute=True).json()["stored"]
    assert Config().donation_allowance is None and Config(host="0.0.0.0").donation_allowance.amount == 500


def test_the_disk_s_reserve_stops_photos_then_rows_and_never_erasure(start_api, tmp_path, bite):
    given, free = donate(start_api(tmp_path)), shutil.disk_usage(tmp_path).free
    for reserve in (free * 3 // 2, free * 3):
        api = start_api(tmp_path, disk_reserve=reserve)
        assert_answered_over_quota(api.predict(bite, contribute=True), "store_full")
        assert api.predict(bite).json()["shortlist"]
        assert len(rows(api.store)) == 2
    assert api.withdraw(given["id"], given["delete_token"]).status_code == 204
    assert not photo_keys(api.store)


def test_a_disk_that_another_program_has_filled_can_still_erase(start_api, tmp_path):
    api, ballast = start_api(tmp_path), tmp_path / "biteai.sqlite3-ballast"
    given = donate(api)
    eventually(ballast.exists)

    def fail_while_full(_, statement, *__):
        if ballast.exists() and statement.startswith(("INSERT", "DELETE")):
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error

    event.listen(Engine, "do_execute", fail_while_full)
    try:
        assert api.withdraw(given["id"], given["delete_token"]).status_code == 204
    finally:
        event.remove(Engine, "do_execute", fail_while_full)
    assert not photo_keys(api.store) and not ballast.exists()
    erasure.sweep(api.store)
    assert ballast.exists()


def test_past_their_limit_the_oldest_tombstones_go(store, monkeypatch):
    monkeypatch.setattr(erasure, "MAX_TOMBSTONES", 3)
    left = [{"id": str(days), "expires_at": datetime.now(UTC) + timedelta(days)} for days in range(1, 7)]
    with store.database.write() as connection:
        connection.execute(tombstones.insert(), left)
    erasure.sweep(store)
    with store.database.read() as connection:
        assert sorted(connection.scalars(select(tombstones.c.id))) == ["4", "5", "6"]


def test_copies_that_arrive_together_share_a_group(store_env, start_api, store):
    api = start_api(store_env["BITEAI_DATA_DIR"], store_timeout=30)
    with ThreadPoolExecutor(4) as pool:
        for seed in range(3):
            list(pool.map(donate, [api] * 4, [seed] * 4))
    groups = [row["photo_group"] for row in rows(store)]
    assert [len(set(groups[start : start + 4])) for start in (0, 4, 8)] == [1, 1, 1] and len(set(groups)) == 3


def test_the_repeat_check_does_no_more_work_for_more_copies(start_api):
    api, picture = start_api(), 0x0123456789ABCDEF
    donate(api)
    [row] = rows(api.store)

    def steps_with(copies):
        steps, ids = [], [f"{copies}-{number}" for number in range(copies)]
        with api.store.database.write() as connection:
            connection.execute(predictions.insert(), [{**row, "number": None, "id": name} for name in ids])
            index = [
                {"prediction_id": name, "band": band, "hash": f"{picture:x}"}
                for name in ids[1:]
                for band in bands(picture)
            ]
            connection.execute(likenesses.insert(), index)
            connection.connection.set_progress_handler(lambda: steps.append(1), 100)
            assert near_duplicates.join_group(connection, ids[0], [picture] * 8) == row["photo_group"]
            connection.connection.set_progress_handler(None, 0)
        return len(steps)

    assert steps_with(100) * 1.2 > steps_with(2000)
