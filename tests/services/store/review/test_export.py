import csv

import pytest

from biteai.services.cli import app as command
from tests.support.processes import invoke
from tests.support.stores import donate, donate_copy, photo_keys, review, reviewer


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "export"


def exported(folder, says=""):
    result = invoke(command, "export", folder)
    assert result.exit_code == 0 and says in result.stdout
    listed = list(csv.DictReader((folder / "photos.csv").read_text().splitlines()))
    assert {folder / row["path"] for row in listed} == set(folder.rglob("*.jpg"))
    return listed


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_columns_and_that_repeats_share_a_group(store_api, store, folder):
    phone, headers = {"X-Install-Id": "my phone"}, reviewer(store)
    given = [donate(store_api, 0, headers=phone), donate_copy(store_api), donate(store_api, 1, headers=phone)]
    donate(store_api, 2)
    assert [review(store_api, headers, item["id"]).json()["repeat"] for item in given] == [True, True, False]
    review(store_api, headers, given[2]["id"], label=None, pattern="sore", skin_tone=6)

    first, second, third = exported(folder, "3 photos")
    assert ",".join(first) == "path,label,group,split,source,pattern,skin_tone,donor,consented"
    assert first["group"] == second["group"] != third["group"]
    assert first["donor"] == third["donor"] not in ("", "my phone") and second["donor"] == ""
    findings = [[row[name] for name in ("label", "pattern", "skin_tone")] for row in (first, third)]
    assert findings == [["fleas", "", ""], ["", "sore", "6"]]
    assert (first["split"], first["source"], first["consented"]) == ("train", "donated", "true")
    store_api.withdraw(given[0]["id"], given[0]["delete_token"])
    assert exported(folder) == [second, third]


def test_copies_whose_reviews_differ_are_shown_and_left_out_until_settled(store_api, store, folder):
    one, copy, other = (item["id"] for item in (donate(store_api), donate_copy(store_api), donate(store_api, 1)))
    headers = reviewer(store)
    review(store_api, headers, other, label="ants")
    review(store_api, headers, one, pattern="spots")
    for findings, conflict in [
        ({"label": "ticks"}, True),
        ({"label": None, "pattern": "spots"}, False),
        ({"pattern": "sore"}, True),
        ({"label": "fleas", "skin_tone": 2}, False),
        ({"label": "not_skin"}, True),
    ]:
        assert review(store_api, headers, copy, **findings).json()["conflict"] == conflict
        shown = store_api.get("/v1/admin/submissions?conflict=true", headers=headers).json()["items"]
        assert [item["id"] for item in shown] == [one, copy] * conflict
        assert store_api.get("/v1/admin/stats", headers=headers).json()["conflicts"] == conflict
        assert len(exported(folder, "2 are left out" * conflict)) == (1 if conflict else 3)
    assert review(store_api, headers, one, label=None, pattern="spots").json()["conflict"]
    assert not review(store_api, headers, copy, "reject").json()["conflict"]
    assert len(exported(folder)) == 2


def test_photos_kept_without_consent_are_counted_apart_and_marked(store_env, store, start_api, folder, bite):
    api, headers = start_api(store_env["BITEAI_DATA_DIR"], keep_uploads="all"), reviewer(store)
    kept = api.predict(bite).json()["id"]
    for given in (kept, donate(api, 1)["id"]):
        review(api, headers, given)
    donate(api, 2)
    stats = api.get("/v1/admin/stats", headers=headers).json()
    counts = {row["key"]: (row["waiting"], row["approved"]) for row in stats["by_consent"]}
    assert counts == {"donated": (1, 1), "kept_without_consent": (0, 1)}
    assert [item["photos"] for item in stats["coverage"] if item["key"] == "fleas"] == [1]
    assert "consent,kept_without_consent,1,0,1,0" in api.get("/v1/admin/stats?format=csv", headers=headers).text
    assert [
        item["id"] for item in api.get("/v1/admin/submissions?consented=false", headers=headers).json()["items"]
    ] == [kept]
    marks = [(row["source"], row["consented"]) for row in exported(folder, "1 of them were kept without consent")]
    assert marks == [("kept_without_consent", "false"), ("donated", "true")]


def test_the_wrong_store_is_an_error_that_touches_nothing(store_api, store, folder, tmp_path, monkeypatch):
    review(store_api, reviewer(store), donate(store_api)["id"])
    exported(folder)
    before, wrong = contents(folder), tmp_path / "mistyped"
    monkeypatch.setenv("BITEAI_DATA_DIR", str(wrong))
    for name in ("BITEAI_DATABASE_URL", "BITEAI_PHOTO_STORE_URL"):
        monkeypatch.delenv(name, raising=False)

    def assert_refused(*arguments):
        result = invoke(command, *arguments)
        assert result.exit_code == 1 and str(wrong) in result.stderr
        assert contents(folder) == before

    for arguments in (("export", folder), ("export", tmp_path / "new"), ("token", "list"), ("token", "revoke", "ana")):
        assert_refused(*arguments)
    assert not wrong.exists() and not (tmp_path / "new").exists()
    assert invoke(command, "check-store").exit_code == 0
    assert_refused("export", folder)
    # As 9a64742 left it.
    (folder / ".biteai-export").write_text("")
    before = contents(folder)
    assert_refused("export", folder)


def test_an_export_by_9a64742_is_replaced_and_one_that_fails_changes_nothing(store_api, store, folder):
    (folder / "photos").mkdir(parents=True)
    for name in (".biteai-export", "photos.csv", "photos/withdrawn.jpg"):
        (folder / name).touch()
    review(store_api, reviewer(store), donate(store_api)["id"])
    assert len(exported(folder)) == 1
    before = contents(folder)
    store.photos.delete(*photo_keys(store))
    assert "photo store lacks" in invoke(command, "export", folder).stderr
    assert contents(folder) == before


def test_an_export_never_overwrites_other_photos(store, tmp_path):
    reviewer(store)
    (tmp_path / "photos.csv").write_text("mine")
    assert "not from an export" in invoke(command, "export", tmp_path).stderr
    assert (tmp_path / "photos.csv").read_text() == "mine"
