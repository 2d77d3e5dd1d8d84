"""Every test here runs on SQLite with a folder, and on PostgreSQL with S3."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from PIL import Image, ImageOps

from biteai.services.config import Config
from biteai.services.store.erasure import sweep
from biteai.services.store.store import Store
from biteai.services.store.tables import metadata
from tests.support.pictures import saved, saved_with_location, skin
from tests.support.processes import bearer, run, serving, succeed
from tests.support.stores import photo_keys, review, reviewer, rows


def give(server, seed, **fields):
    result = server.predict(saved(skin(seed)), contribute=True, **fields).json()
    assert result["stored"]
    return result


def test_the_migrations_make_the_declared_schema(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_without_consent_a_row_is_kept_and_no_pixel(server, store, store_env, bite):
    answers = json.dumps({"fever": True})
    result = server.predict(bite, {"X-Install-Id": "my-phone"}, answers=answers, region="us").json()
    [row] = rows(store)
    assert (row["id"], row["region"], row["model_version"]) == (result["id"], "US", result["model"]["version"])
    assert row["install"]
    for secret in ("my-phone", "fever", "doctor_today", "127.0.0.1", result["delete_token"]):
        assert secret not in str(dict(row))
    assert not photo_keys(store)
    files = [path for path in Path(store_env["BITEAI_DATA_DIR"]).rglob("*") if path.is_file()]
    assert not any(b"JFIF" in path.read_bytes() for path in files)


def test_a_contribution_is_kept_as_pixels_until_it_is_erased(server, store):
    photo = saved_with_location(skin().resize((2400, 1800)))
    result = server.predict(photo, contribute=True, suggested_label="<b>wasp", how_known="saw_it").json()
    assert (result["stored"], result["not_stored_reason"]) == (True, None)
    headers = reviewer(store)
    [item] = server.get("/v1/admin/submissions", headers=headers).json()["items"]
    assert (item["state"], item["label"], item["suggested_label"], item["how_known"]) == (
        "waiting",
        None,
        "<b>wasp",
        "saw_it",
    )
    kept = server.get(f"/v1/admin/submissions/{result['id']}/photo", headers=headers).content
    assert Image.open(io.BytesIO(kept)).size == (1024, 768)
    assert b"Secret" not in kept

    url = f"/v1/predictions/{result['id']}"
    assert [server.delete(url, headers=wrong).status_code for wrong in ({}, bearer("guess"), headers)] == [401] * 3
    assert server.delete(url, headers=bearer(result["delete_token"])).status_code == 204
    assert not rows(store) and not photo_keys(store)
    assert server.delete(url, headers=bearer(result["delete_token"])).status_code == 404


@pytest.mark.parametrize(("policy", "contribute", "reason"), [("all", False, None), ("none", True, "disabled")])
def test_the_operator_can_keep_all_or_none(store, store_env, bite, policy, contribute, reason):
    with serving(store_env["BITEAI_DATA_DIR"], env={"BITEAI_KEEP_UPLOADS": policy}) as server:
        assert server.get("/v1/settings").json()["upload"]["keep"] == policy
        assert server.predict(bite, contribute=contribute).json()["not_stored_reason"] == reason
    assert len(photo_keys(store)) == (reason is None)


def test_retries_store_once_and_reveal_nothing_to_others(server, store, bite):
    def send(install, photo=bite):
        result = server.predict(photo, {"Idempotency-Key": "1", "X-Install-Id": install}, contribute=True).json()
        return result["id"], result["delete_token"], result["stored"]

    with ThreadPoolExecutor(4) as pool:
        [mine] = set(pool.map(send, ["me"] * 4))
    assert mine[2] and len(rows(store)) == len(photo_keys(store)) == 1
    for theirs in (send("them"), send("me", saved(skin(1)))):
        assert theirs[0] != mine[0] and theirs[1] != mine[1]


def test_every_admin_route_refuses_a_missing_wrong_or_revoked_token(server, store_env):
    given, token = give(server, 0), server.new_token("ana")
    assert server.get("/v1/admin/stats", headers=bearer(token)).is_success
    assert run("biteai-server", "token", "create", "ana", env=store_env).returncode == 1
    succeed("biteai-server", "token", "revoke", "ana", env=store_env)
    listing = succeed("biteai-server", "token", "list", env=store_env)
    assert "revoked" in listing and token not in listing

    paths = server.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if "/admin/" in path for method in paths[path]]
    assert len(routes) == 4
    for method, path in routes:
        for headers in ({}, bearer("wrong"), bearer(token), bearer(given["delete_token"])):
            assert server.request(method, path.replace("{id}", given["id"]), headers=headers).status_code == 401


def test_reviews_are_recorded_listed_and_counted(server, store, bite):
    ids = [give(server, seed, region="AU" if seed else "GB")["id"] for seed in range(5)]
    server.predict(bite)
    headers = reviewer(store, "ana")
    assert [review(server, headers, ids[0], label=label).status_code for label in (None, "dragons")] == [422, 422]
    assert review(server, headers, "0" * 32).status_code == 404
    approved = review(server, headers, ids[0]).json()
    assert (approved["label"], approved["reviewer"]) == ("fleas", "ana")
    assert datetime.now(UTC) - datetime.fromisoformat(approved["reviewed_at"]) < timedelta(minutes=1)
    assert review(server, headers, ids[1], "reject").json()["label"] is None

    def listed(**query):
        page = server.get("/v1/admin/submissions", params=query, headers=headers).json()
        rest = listed(**query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return [item["id"] for item in page["items"]] + rest

    assert listed(limit=2) == ids
    assert listed(state="waiting", limit=1) == ids[2:]
    assert listed(region="gb") == listed(label="fleas") == ids[:1]
    stats = server.get("/v1/admin/stats", headers=headers).json()
    assert stats["total"] == {"key": "all", "predictions": 6, "waiting": 3, "approved": 1, "rejected": 1}
    assert {row["key"]: row["predictions"] for row in stats["by_region"]} == {"AU": 4, "GB": 1, "unknown": 1}
    assert "region,AU,4,3,0,1" in server.get("/v1/admin/stats?format=csv", headers=headers).text.splitlines()


def test_repeats_are_flagged_and_exported_as_one_group(server, store, store_env, tmp_path):
    copy = saved(ImageOps.mirror(skin(0)).resize((320, 240)), quality=70)
    given = [give(server, 0), server.predict(copy, contribute=True).json(), give(server, 1), give(server, 2)]
    headers = reviewer(store)
    assert [review(server, headers, item["id"]).json()["repeat"] for item in given[:3]] == [True, True, False]

    def export():
        succeed("biteai-server", "export", tmp_path / "export", env=store_env)
        listed = list(csv.DictReader((tmp_path / "export/photos.csv").read_text().splitlines()))
        assert {tmp_path / "export" / row["path"] for row in listed} == set((tmp_path / "export").rglob("*.jpg"))
        return listed

    first, second, third = export()
    assert first["group"] == second["group"] != third["group"]
    assert (third["label"], third["split"]) == ("fleas", "train")
    server.delete(f"/v1/predictions/{given[0]['id']}", headers=bearer(given[0]["delete_token"]))
    assert export() == [second, third]


def test_an_export_never_overwrites_other_photos(store_env, tmp_path):
    (tmp_path / "photos.csv").write_text("mine")
    assert "not from an export" in run("biteai-server", "export", tmp_path, env=store_env).stderr
    assert (tmp_path / "photos.csv").read_text() == "mine"


def test_only_rows_without_photos_and_rejected_photos_expire(server, store, bite):
    server.predict(bite)
    waiting, approved, rejected = (give(server, seed)["id"] for seed in range(3))
    headers = reviewer(store)
    review(server, headers, approved)
    review(server, headers, rejected, "reject")
    for days, left in ((6, 4), (8, 3), (31, 2), (3650, 2)):
        sweep(store, datetime.now(UTC) + timedelta(days))
        assert len(rows(store)) == left
    assert [row["id"] for row in rows(store)] == [waiting, approved]
    assert photo_keys(store) == {row["photo_key"] for row in rows(store)}

    limited = Store(Config(photo_days=90))
    sweep(limited, datetime.now(UTC) + timedelta(91))
    limited.database.close()
    assert not rows(store) and not photo_keys(store)
