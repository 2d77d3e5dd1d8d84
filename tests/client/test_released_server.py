"""Today's client against a real server of release 9a64742, which takes no secret, language or new question."""

import json
import os
import shutil
import subprocess

import httpx
import pytest

from biteai.client import Client, ErasureUnconfirmedError, InvalidFieldError, UnavailableError
from biteai.shared.advice.guidance import load_guidance
from tests.support.processes import ROOT, serving, succeed

RELEASE = "9a64742"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """It keeps every photo, which is the harder case for a client."""
    folder, sources = tmp_path_factory.mktemp("released"), ("shared/src", "services/src")
    if subprocess.run(["git", "archive", "-o", folder / "source.zip", RELEASE, *sources], cwd=ROOT).returncode:
        pytest.skip(f"needs commit {RELEASE}: run git fetch --unshallow")
    shutil.unpack_archive(folder / "source.zip", folder)
    env = {"PYTHONPATH": os.pathsep.join(str(folder / source) for source in sources), "BITEAI_KEEP_UPLOADS": "all"}
    with serving(folder / "data", env=env) as server:
        assert "store_id" not in server.get("/v1/settings").json()
        server.kept = lambda: {photo.name.partition("-")[0] for photo in (folder / "data/photos").iterdir()}
        yield server


class LosesReplies(httpx.HTTPTransport):
    def handle_request(self, request):
        response = super().handle_request(request)
        if request.method == "GET":
            return response
        response.close()
        raise httpx.ReadTimeout("timed out")


@pytest.mark.parametrize("fields", [{}, {"contribute": True, "model": "student"}])
def test_a_photo_whose_reply_was_lost_can_be_withdrawn(released, bite, fields):
    with Client(released.url, retries=0, transport=LosesReplies()) as client, pytest.raises(UnavailableError):
        client.classify(bite, **fields)
    with Client(released.url) as client:
        [donation] = client.contributions()
        assert donation.id in released.kept()
        client.withdraw(donation.id)
        assert donation.id not in released.kept() and client.contributions() == []


def test_its_not_found_proves_nothing(released, bite):
    with Client(released.url) as client:
        donated = client.classify(bite, contribute=True)
        assert released.withdraw(donated.id, donated.delete_token).status_code == 204
        with pytest.raises(ErasureUnconfirmedError, match="may have expired or been erased"):
            client.withdraw(donated.id)
        assert [donation.id for donation in client.contributions()] == [donated.id]


def test_a_photo_is_not_sent_where_more_would_be_kept_than_was_told(released, bite):
    before = released.kept()
    with Client(released.url) as client, pytest.raises(InvalidFieldError, match="was not sent"):
        client.classify(bite, told_keep="consented")
    assert released.kept() == before


def test_new_questions_and_languages_are_answered_on_this_machine(released, photo):
    more = ["--answer", "stroke_signs=yes", "--answer", "pets=yes", "--language", "es", "--region", "ES", "--json"]
    line = json.loads(succeed("biteai", "classify", photo, "--server", released.url, *more))
    spanish = load_guidance("es")
    assert (line["advice"]["set_by"], line["advice"]["next_step"]) == (["stroke_signs"], "Llame ahora al 112.")
    assert line["caveat"] == spanish.skin_tone_note
    first = spanish.guide(line["shortlist"][0])
    assert first.phrase in line["summary"] or first.summary == line["summary"]
