"""What release 9a64742 wrote opens whole. `record.py` made the files, from drawn pictures."""

import json
import os
import shutil
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from biteai.client import Client
from biteai.services.store.review.export import export
from biteai.services.store.tables import metadata
from tests.support.api import bearer
from tests.support.pictures import not_skin, saved, skin
from tests.support.stores import photo_keys, rows

RELEASE = Path(__file__).with_name("9a64742")
# The recorded rows grow older, and must not expire as the app starts.
KEEP_ALL_ROWS = {"prediction_days": 36500, "rejected_days": 36500}


@pytest.fixture
def recorded(store_env, store, request):
    """The folder of a recorded store, which is now the test's own store too."""
    url = store_env.get("BITEAI_DATABASE_URL")
    folder = RELEASE / ("postgres-s3" if url else "sqlite-folder")
    if url:
        restore = ("psql", "-v", "ON_ERROR_STOP=1", "-f", folder / "database.sql", url.rsplit("/")[-1])
        assert request.getfixturevalue("stack").sql(*restore).returncode == 0
    else:
        shutil.copy(folder / "server/biteai.sqlite3", store_env["BITEAI_DATA_DIR"])
    for photo in (folder / "server/photos").iterdir():
        store.photos.put(photo.name, photo.read_bytes())
    return folder


@pytest.fixture
def upgraded(recorded, store_env, start_api):
    return start_api(store_env["BITEAI_DATA_DIR"], **KEEP_ALL_ROWS)


@pytest.fixture
def before(recorded):
    """What the release itself said of that store."""
    return json.loads((recorded / "replies.json").read_text())


def assert_holds(new, old):
    """Today's reply may have more fields, and no other values."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


def test_every_row_review_photo_and_reviewer_is_there(upgraded, recorded, before, store, tmp_path):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert upgraded.get("/v1/admin/stats", headers=bearer(before["tokens"]["revoked"])).status_code == 401
    upgraded.headers.update(bearer(before["tokens"]["active"]))
    assert_holds(upgraded.get("/v1/admin/stats").json(), before["stats"])
    assert_holds(upgraded.get("/v1/admin/submissions").json()["items"], before["submissions"])
    assert len(before["submissions"]) == 3
    for item in before["submissions"]:
        [photo] = (recorded / "server/photos").glob(f"{item['id']}-*")
        assert upgraded.get(f"/v1/admin/submissions/{item['id']}/photo").content == photo.read_bytes()
    assert export(store, tmp_path / "export") == {"donated": 1}


def test_old_photos_take_the_new_order_a_pattern_and_undo(before, store, request):
    # No recorded donor disputed the model, so one does now, in the old schema.
    with store.database._transaction() as connection:
        connection.exec_driver_sql("UPDATE predictions SET suggested_label = 'dragons' WHERE state = 'rejected'")
    upgraded = request.getfixturevalue("upgraded")
    client = Client(upgraded.url, transport=upgraded.transport, reviewer_token=before["tokens"]["active"])
    first = client.submissions(order="least_sure", limit=1)
    items = first.items + client.submissions(order="least_sure", cursor=first.next_cursor).items
    assert len(items) == 3 and items[0].state == "rejected"
    assert items == sorted(items, key=lambda item: (not item.disputed, item.confidence))
    assert {(item.pattern, item.skin_tone, item.predicted_pattern) for item in items} == {(None, None, None)}
    assert client.stats().agreement[0].label.compared == 1
    [old] = client.submissions(state="approved").items
    assert client.review(old.id, "approve", old.label, "spots", 4, etag=old.etag).pattern == "spots"
    assert client.undo_review(old.id).state == "waiting"


def test_a_new_copy_of_an_old_photo_joins_its_group(upgraded, before, store):
    assert upgraded.predict(saved(skin(0, (160, 120)), quality=80), contribute=True).json()["stored"]
    assert rows(store)[-1]["photo_group"] == before["receipts"]["approved"]["id"]


def test_old_delete_tokens_ask_and_erase(upgraded, before, store):
    for name, receipt in before["receipts"].items():
        status = upgraded.donation_status(receipt["id"], receipt["delete_token"]).json()
        assert status["state"] == ("not_stored" if name == "no photo" else "stored")
        assert status["store_id"] == upgraded.get("/v1/settings").json()["store_id"]
        replies = [upgraded.withdraw(receipt["id"], token) for token in ("wrong", *[receipt["delete_token"]] * 2)]
        assert [reply.status_code for reply in replies] == [401, 204, 404]
    assert not rows(store) and not photo_keys(store)


def test_the_client_keeps_its_install_id_and_can_withdraw(upgraded, recorded, before, store, bite):
    shutil.copytree(recorded / "client", Path(os.environ["XDG_DATA_HOME"], "biteai/client"))
    donated = before["submissions"][0]
    [listed] = Client().contributions()
    assert listed.id == donated["id"]
    with Client(listed.server, transport=upgraded.transport) as client:
        client.classify(bite)
        client.withdraw(listed.id)
        assert client.contributions() == []
    assert rows(store)[-1]["install"] == donated["install"]
    assert donated["id"] not in [row["id"] for row in rows(store)]


@pytest.mark.parametrize("model", ["teacher", "student"])
def test_a_format_1_bundle_answers_as_it_did(start_api, bite, model):
    expected = json.loads((RELEASE / "bundle.json").read_text())[model]
    probabilities = expected.pop("probabilities")
    api = start_api(models=RELEASE / "bundle")
    offline = Client(models=RELEASE / "bundle").classify(bite, model=model, attention=True).model_dump()
    for result in (offline, api.predict(bite, model=model, attention=True).json()):
        assert_holds(result, expected | {"pattern": None})
        assert result["probabilities"] == pytest.approx(probabilities, abs=0.01)
    assert api.predict(saved(not_skin()), model=model).json()["status"] == "not_skin"
