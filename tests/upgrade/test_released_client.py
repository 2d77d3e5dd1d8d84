"""Programs written for release 9a64742 work against today's service."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest
from PIL import Image

from tests.support.api import bearer
from tests.support.pictures import not_skin, saved, skin
from tests.support.processes import ROOT, serving, succeed
from tests.support.stores import donate

RELEASE = "9a64742"
SCHEMAS = json.loads((Path(__file__).with_name(RELEASE) / "schemas.json").read_text())
REVIEW = """
import sys
from biteai.client import Client

with Client(sys.argv[1], reviewer_token=sys.argv[2]) as client:
    [item] = client.submissions().items
    assert client.submission_photo(item.id)
    print(client.review(item.id, "approve", client.settings().classes[0].id).state, client.stats().total.approved)
"""


def test_replies_fit_the_released_schemas(start_api, bite):
    """A released client refuses a whole reply, advice included, for one value that it does not know."""
    api = start_api()
    reviewer, donated = bearer(api.new_token()), donate(api)
    photos = (bite, saved(not_skin()), saved(skin().convert("L")), saved(Image.new("RGB", (64, 64))))
    replies = {
        "Settings": [api.get("/v1/settings")],
        "Prediction": [api.predict(photo, attention=True, answers='{"fever": true}') for photo in photos],
        "Advice": [api.post("/v1/advice", json={"answers": {"faint": answer}}) for answer in (True, False)],
        "SubmissionPage": [api.get("/v1/admin/submissions", headers=reviewer)],
        "Stats": [api.get("/v1/admin/stats", headers=reviewer)],
        "Problem": [api.predict(b"text", answers='{"faint": true}'), api.withdraw(donated["id"], "wrong")],
    }
    for name, responses in replies.items():
        for response in responses:
            jsonschema_rs.validate(SCHEMAS[name] | {"components": {"schemas": SCHEMAS}}, response.json())


@pytest.fixture
def released_bin(tmp_path):
    """The release, installed as its README says. It downloads dependencies."""
    archive = subprocess.run(
        ["git", "archive", "-o", tmp_path / "biteai.tar.gz", "--prefix=biteai/", RELEASE], cwd=ROOT
    )
    if archive.returncode:
        # Not a failure even in CI, which may have a shallow clone. The test above needs no history.
        pytest.skip(f"needs commit {RELEASE}: run git fetch --unshallow")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    install = ("install", "--no-compile", "-c", ROOT / "constraints.txt", tmp_path / "biteai.tar.gz")
    succeed(tmp_path / "venv/bin/pip", *install, env={"PYTHONPATH": ""})
    return tmp_path / "venv/bin"


@pytest.mark.slow
def test_the_released_client_classifies_donates_reviews_and_withdraws(released_bin, tmp_path, bite):
    def released(program, *arguments):
        return succeed(released_bin / program, *arguments, cwd=tmp_path, env={"PYTHONPATH": ""})

    assert str(tmp_path) in released("python", "-c", "import biteai.client as client; print(client.__file__)")
    (tmp_path / "arm.jpg").write_bytes(bite)
    with serving(tmp_path / "data") as server:
        classify = ("biteai", "classify", "arm.jpg", "--server", server.url, "--answer", "faint=yes", "--region", "GB")
        assert "999" in released(*classify)
        result = json.loads(released(*classify, "--json", "--contribute", "--how-known", "guess"))
        assert result["stored"] and result["shortlist"] and result["advice"]["urgency"] == "emergency"
        assert released("python", "-c", REVIEW, server.url, server.new_token()).split() == ["approved", "1"]
        assert result["id"] in released("biteai", "withdraw")
        released("biteai", "withdraw", "--all")
        assert server.donation_status(result["id"], result["delete_token"]).json()["state"] == "erased"
