"""`store_api` runs on SQLite with a folder, and on PostgreSQL with S3."""

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

from biteai.client import Client, ReviewChangedError
from biteai.services.cli import app as command
from tests.support.api import assert_problem, bearer
from tests.support.processes import invoke
from tests.support.stores import donate, review, reviewer


def listed(api, headers, **query):
    page = api.get("/v1/admin/submissions", params=query, headers=headers).json()
    rest = listed(api, headers, **query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
    return [item["id"] for item in page["items"]] + rest


def test_every_admin_route_refuses_a_missing_wrong_or_revoked_token(store_api):
    given, token = donate(store_api, 0), store_api.new_token("ana")
    assert store_api.get("/v1/admin/stats", headers=bearer(token)).is_success
    assert invoke(command, "token", "create", "ana").exit_code == 1
    assert invoke(command, "token", "revoke", "ana").exit_code == 0
    listing = invoke(command, "token", "list").stdout
    assert "revoked" in listing and token not in listing

    paths = store_api.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if "/admin/" in path for method in paths[path]]
    assert len(routes) == 6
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

    assert listed(store_api, headers, limit=2) == ids
    assert listed(store_api, headers, state="waiting", limit=1) == ids[2:]
    assert listed(store_api, headers, region="gb") == listed(store_api, headers, label="fleas") == ids[:1]
    stats = store_api.get("/v1/admin/stats", headers=headers).json()
    assert stats["total"] == {"key": "all", "predictions": 6, "waiting": 3, "approved": 1, "rejected": 1}
    assert {row["key"]: row["predictions"] for row in stats["by_region"]} == {"AU": 4, "GB": 1, "unknown": 1}
    assert "region,AU,4,3,0,1" in store_api.get("/v1/admin/stats?format=csv", headers=headers).text.splitlines()


def test_a_pattern_alone_approves_and_nonsense_does_not(store_api, store):
    given, headers = donate(store_api)["id"], reviewer(store)
    for field, findings in [
        ("pattern", {"pattern": "stripes"}),
        ("label", {"label": "dragons", "pattern": "spots"}),
        ("label", {"label": None, "skin_tone": 3}),
        ("label", {"label": "not_skin", "pattern": "spots"}),
        *(("skin_tone", {"skin_tone": tone}) for tone in (0, 7, True, "dark")),
    ]:
        assert_problem(review(store_api, headers, given, **findings), 422, "invalid_field", field)
    approved = review(store_api, headers, given, label=None, pattern="spots", skin_tone=5).json()
    assert [approved[name] for name in ("state", "label", "pattern", "skin_tone")] == ["approved", None, "spots", 5]
    assert listed(store_api, headers, pattern="spots") == [given]
    rejected = review(store_api, headers, given, "reject", pattern="spots", skin_tone=5).json()
    assert (rejected["pattern"], rejected["skin_tone"]) == (None, None)


def test_of_reviewers_who_read_the_same_photo_only_the_first_decides(store_api, store):
    given, tokens = donate(store_api)["id"], [reviewer(store, f"reviewer {number}") for number in range(4)]
    url = f"/v1/admin/submissions/{given}"
    read = {"If-Match": store_api.get(url, headers=tokens[0]).headers["ETag"]}
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda headers: review(store_api, headers | read, given), tokens)
    first, *others = sorted(replies, key=lambda reply: reply.status_code)
    for late in (*others, store_api.delete(f"{url}/review", headers=tokens[0] | read)):
        assert_problem(late, 412, "review_changed", f"{first.json()['reviewer']} has approved it")
    assert store_api.get(url, headers=tokens[0]).json() == first.json()
    assert first.headers["ETag"] == first.json()["etag"]
    for condition in ({"If-Match": f'"other", {first.headers["ETag"]}'}, {"If-Match": "*"}, {}):
        assert review(store_api, tokens[0] | condition, given, "reject").json()["state"] == "rejected"


def test_the_client_reviews_with_an_etag_and_undoes(store_api):
    donate(store_api)
    client = Client(store_api.url, transport=store_api.transport, reviewer_token=store_api.new_token())
    [waiting] = client.submissions().items
    approved = client.review(waiting.id, "approve", pattern="bump", skin_tone=2, etag=waiting.etag)
    assert (approved.label, approved.pattern, approved.skin_tone) == (None, "bump", 2)
    with pytest.raises(ReviewChangedError):
        client.review(waiting.id, "reject", etag=waiting.etag)
    assert client.undo_review(waiting.id, etag=approved.etag) == waiting


def test_orders_and_look_up(store_api, store):
    given = [donate(store_api, seed) for seed in range(4)]
    given.append(donate(store_api, 0, suggested_label=given[0]["shortlist"][0]))
    given.append(donate(store_api, 0, suggested_label="dragons"))
    ids, headers = [reply["id"] for reply in given], reviewer(store)

    def sureness(reply):
        pattern = max(reply["pattern"]["probabilities"].values()) if reply["pattern"] else 1
        return round(1000 * max(reply["probabilities"].values()) * pattern)

    least_sure = [ids[-1], *(reply["id"] for reply in sorted(given[:-1], key=sureness))]
    assert listed(store_api, headers, order="least_sure", state="waiting", limit=1) == least_sure
    assert listed(store_api, headers, order="newest", limit=2) == ids[::-1]
    assert listed(store_api, headers, id=[ids[3], ids[1], "unknown"]) == [ids[1], ids[3]]
    mixed = store_api.get("/v1/admin/submissions?order=least_sure&cursor=3", headers=headers)
    assert_problem(mixed, 422, "invalid_field", "cursor")
    assert_problem(store_api.get(f"/v1/admin/submissions/{'0' * 32}", headers=headers), 404, "not_found")


def test_a_thumbnail_is_small_and_never_cached(store_api, store):
    url = f"/v1/admin/submissions/{donate(store_api)['id']}/photo?thumbnail=true"
    reply = store_api.get(url, headers=reviewer(store))
    assert 280 < max(Image.open(io.BytesIO(reply.content)).size) <= 320
    assert reply.headers["Cache-Control"] == "no-store"
