"""`store_api` runs on SQLite with a folder, and on PostgreSQL with S3."""

import csv
from datetime import UTC, datetime, timedelta

from PIL import ImageOps

from biteai.services.cli import app as command
from tests.support.api import bearer
from tests.support.pictures import saved, skin
from tests.support.processes import invoke
from tests.support.stores import donate, review, reviewer


def test_every_admin_route_refuses_a_missing_wrong_or_revoked_token(store_api):
    given, token = donate(store_api, 0), store_api.new_token("ana")
    assert store_api.get("/v1/admin/stats", headers=bearer(token)).is_success
    assert invoke(command, "token", "create", "ana").exit_code == 1
    assert invoke(command, "token", "revoke", "ana").exit_code == 0
    listing = invoke(command, "token", "list").stdout
    assert "revoked" in listing and token not in listing

    paths = store_api.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if "/admin/" in path for method in paths[path]]
    assert len(routes) == 4
    for method, path in routes:
        for headers in ({}, bearer("wrong"), bearer(token), bearer(given["delete_token"])):
            assert store_api.request(method, path.replace("{id}", given["id"]), headers=headers).status_code == 401


def test_reviews_are_recorded_listed_and_counted(store_api, store, bite):
    ids = [donate(store_api, seed, region="AU" if seed else "GB")["id"] for seed in range(5)]
    store_api.predict(bite)
    headers = reviewer(store, "ana")
    assert [review(store_api, headers, ids[0], label=label).status_code for label in (None, "dragons")] == [422, 422]
    assert review(store_api, headers, "0" * 32).status_code == 404
    approved = review(store_api, headers, ids[0]).json()
    assert (approved["label"], approved["reviewer"]) == ("fleas", "ana")
    assert datetime.now(UTC) - datetime.fromisoformat(approved["reviewed_at"]) < timedelta(minutes=1)
    assert review(store_api, headers, ids[1], "reject").json()["label"] is None

    def listed(**query):
        page = store_api.get("/v1/admin/submissions", params=query, headers=headers).json()
        rest = listed(**query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return [item["id"] for item in page["items"]] + rest

    assert listed(limit=2) == ids
    assert listed(state="waiting", limit=1) == ids[2:]
    assert listed(region="gb") == listed(label="fleas") == ids[:1]
    stats = store_api.get("/v1/admin/stats", headers=headers).json()
    assert stats["total"] == {"key": "all", "predictions": 6, "waiting": 3, "approved": 1, "rejected": 1}
    assert {row["key"]: row["predictions"] for row in stats["by_region"]} == {"AU": 4, "GB": 1, "unknown": 1}
    assert "region,AU,4,3,0,1" in store_api.get("/v1/admin/stats?format=csv", headers=headers).text.splitlines()


def test_repeats_are_flagged_and_exported_as_one_group(store_api, store, tmp_path):
    copy = saved(ImageOps.mirror(skin(0)).resize((320, 240)), quality=70)
    given = [
        donate(store_api, 0),
        store_api.predict(copy, contribute=True).json(),
        donate(store_api, 1),
        donate(store_api, 2),
    ]
    headers = reviewer(store)
    assert [review(store_api, headers, item["id"]).json()["repeat"] for item in given[:3]] == [True, True, False]

    def export():
        assert invoke(command, "export", tmp_path / "export").exit_code == 0
        listed = list(csv.DictReader((tmp_path / "export/photos.csv").read_text().splitlines()))
        assert {tmp_path / "export" / row["path"] for row in listed} == set((tmp_path / "export").rglob("*.jpg"))
        return listed

    first, second, third = export()
    assert first["group"] == second["group"] != third["group"]
    assert (third["label"], third["split"]) == ("fleas", "train")
    store_api.delete(f"/v1/predictions/{given[0]['id']}", headers=bearer(given[0]["delete_token"]))
    assert export() == [second, third]


def test_an_export_never_overwrites_other_photos(store_env, tmp_path):
    (tmp_path / "photos.csv").write_text("mine")
    assert "not from an export" in invoke(command, "export", tmp_path).stderr
    assert (tmp_path / "photos.csv").read_text() == "mine"
