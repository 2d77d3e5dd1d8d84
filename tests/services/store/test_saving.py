"""`store_api` runs on SQLite with a folder, and on PostgreSQL with S3."""

import io
import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from PIL import Image

from biteai.services.store.tables import metadata
from tests.support.api import assert_problem, bearer
from tests.support.pictures import saved, saved_with_location, skin
from tests.support.stores import photo_keys, reviewer, rows


def test_the_migrations_make_the_declared_schema(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_without_consent_a_row_is_kept_and_no_pixel(store_api, store, store_env, bite):
    answers = json.dumps({"fever": True})
    result = store_api.predict(bite, {"X-Install-Id": "my-phone"}, answers=answers, region="us").json()
    [row] = rows(store)
    assert (row["id"], row["region"], row["model_version"]) == (result["id"], "US", result["model"]["version"])
    assert row["install"]
    for secret in ("my-phone", "fever", "doctor_today", "127.0.0.1", result["delete_token"]):
        assert secret not in str(dict(row))
    assert not photo_keys(store)
    files = [
        path for path in Path(store_env["BITEAI_DATA_DIR"]).rglob("*") if path.is_file() and path.suffix != ".partial"
    ]
    assert not any(b"JFIF" in path.read_bytes() for path in files)


def test_a_donation_is_kept_as_pixels_until_it_is_erased(store_api, store):
    photo = saved_with_location(skin().resize((2400, 1800)))
    result = store_api.predict(photo, contribute=True, suggested_label="<b>wasp", how_known="saw_it").json()
    assert (result["stored"], result["not_stored_reason"]) == (True, None)
    headers = reviewer(store)
    [item] = store_api.get("/v1/admin/submissions", headers=headers).json()["items"]
    assert (item["state"], item["label"], item["suggested_label"], item["how_known"]) == (
        "waiting",
        None,
        "<b>wasp",
        "saw_it",
    )
    kept = store_api.get(f"/v1/admin/submissions/{result['id']}/photo", headers=headers).content
    assert Image.open(io.BytesIO(kept)).size == (1024, 768)
    assert b"Secret" not in kept

    url = f"/v1/predictions/{result['id']}"
    assert [store_api.delete(url, headers=wrong).status_code for wrong in ({}, bearer("guess"), headers)] == [401] * 3
    assert store_api.delete(url, headers=bearer(result["delete_token"])).status_code == 204
    assert not rows(store) and not photo_keys(store)
    assert store_api.delete(url, headers=bearer(result["delete_token"])).status_code == 404


def test_retries_store_once_and_reveal_nothing_to_others(store_api, store, bite):
    def send(install, photo=bite):
        result = store_api.predict(photo, {"Idempotency-Key": "1", "X-Install-Id": install}, contribute=True).json()
        return result["id"], result["delete_token"], result["stored"]

    with ThreadPoolExecutor(4) as pool:
        [mine] = set(pool.map(send, ["me"] * 4))
    assert mine[2] and len(rows(store)) == len(photo_keys(store)) == 1
    for theirs in (send("them"), send("me", saved(skin(1)))):
        assert theirs[0] != mine[0] and theirs[1] != mine[1]


@pytest.mark.parametrize(
    ("policy", "kept_when"),
    [
        ("none", set()),
        ("consented", {(None, True), ("consented", True), ("all", True)}),
        ("all", {(None, True), (None, False), ("consented", True), ("all", True), ("all", False)}),
    ],
)
def test_nothing_is_kept_beyond_the_policy_or_what_the_person_was_told(start_api, bite, policy, kept_when):
    api = start_api(keep_uploads=policy)
    assert api.get("/v1/settings").json()["upload"]["keep"] == policy
    for told, donated in itertools.product([None, "none", "consented", "all"], [False, True]):
        result = api.predict(bite, told_keep=told, contribute=donated).json()
        reason = None if (told, donated) in kept_when else "disabled" if policy == "none" else "no_consent"
        assert (result["stored"], result["not_stored_reason"]) == (reason is None, reason)
    assert len(photo_keys(api.store)) == len(kept_when)
    assert sum(row["consented"] is False for row in rows(api.store)) == sum(not donated for _, donated in kept_when)


def test_a_bug_in_a_query_is_a_500_and_costs_nobody_their_answer(store_api, store, bite, caplog):
    headers = reviewer(store)
    with store.database.write() as connection:
        connection.exec_driver_sql("ALTER TABLE predictions RENAME COLUMN week TO fortnight")
    assert_problem(store_api.get("/v1/admin/stats", headers=headers), 500, "internal", "log")
    result = store_api.predict(bite, contribute=True).json()
    assert result["shortlist"] and not result["stored"]
    assert store_api.get("/readyz").json()["store"] == "internal"
    assert store_api.metric("biteai_store_failures_total", reason="internal") == 1
    assert [record.message for record in caplog.records if "week" in str(record.exc_info)] == [
        "The request failed",
        "Storing failed",
    ]


def test_a_database_that_cannot_be_opened_is_a_503(start_api, tmp_path):
    api = start_api(database_url=f"sqlite:///{tmp_path}/unmounted/biteai.sqlite3")
    assert api.get("/v1/settings").json()["store_id"] is None
    for reply in (api.get("/v1/admin/stats", headers=bearer("any")), api.withdraw("0" * 32, "any")):
        assert_problem(reply, 503, "database_unavailable")
    (tmp_path / "unmounted").mkdir()
    assert api.withdraw("0" * 32, "any").headers["X-Store-Id"] == api.get("/v1/settings").json()["store_id"]
