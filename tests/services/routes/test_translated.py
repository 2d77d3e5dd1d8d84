import json

import pytest
from PIL import Image

from biteai.shared.advice.guidance import load_guidance
from tests.support import pictures
from tests.support.advice_cases import photo_of

SPANISH = {"Accept-Language": "es-MX,es;q=0.9,en;q=0.8"}


def test_the_interview_runs_over_http_with_no_state(api):
    asked = {"answers": {}, "labels": ["fleas"], "photo_pattern": photo_of("spots").model_dump()}
    questions = {question["id"]: question for question in api.get("/v1/settings").json()["questions"]}
    choices = {"age": "adult", "pattern": "spots"}
    while (advice := api.post("/v1/advice", json=asked).json())["next_questions"]:
        for key in advice["next_questions"]:
            assert (questions[key]["group"], bool(advice["next_heading"])) == (
                ("setting", False) if key in choices else ("danger", True)
            )
            asked["answers"][key] = choices.get(key, False)
    assert advice["urgency"] == "self_care"


def test_the_advice_route_gives_what_the_prediction_gave(api, bite):
    answers = {"tick_seen": True, "fever": "unsure"}
    found = api.predict(bite, answers=json.dumps(answers), region="NO", language="pt", skip_gate=True).json()
    asked = {"answers": answers, "region": "NO", "language": "pt"}
    asked |= {"labels": found["shortlist"], "photo_pattern": found["pattern"]}
    assert api.post("/v1/advice", json=asked).json() == found["advice"]
    assert found["caveat"] == load_guidance("pt").skin_tone_note
    assert found["summary"] != api.predict(bite, skip_gate=True).json()["summary"]


@pytest.mark.parametrize(
    ("fields", "language"), [({}, "es"), ({"language": "pt-BR"}, "pt"), ({"language": "fr"}, "es")]
)
def test_the_field_outranks_the_header_on_both_routes(api, fields, language):
    refused = api.predict(pictures.saved(Image.new("RGB", (300, 300))), SPANISH, **fields).json()
    assert refused["summary"] == load_guidance(language).refusals["blank"]
    assert refused["advice"] == api.post("/v1/advice", json=fields, headers=SPANISH).json()
    assert refused["advice"]["language"] == language


def test_an_error_carries_its_advice_in_the_language(api):
    replies = [
        api.predict(b"not a photo", SPANISH, answers='{"faint": true}', region="ES"),
        api.post("/v1/advice", json={"answers": {"faint": True, "feever": True}, "region": "ES"}, headers=SPANISH),
    ]
    assert [reply.json()["advice"]["next_step"] for reply in replies] == ["Llame ahora al 112."] * 2


@pytest.mark.parametrize("path", ["/v1/settings", "/v1/advice/rules"])
def test_each_language_has_its_own_etag(api, path):
    english, spanish = api.get(path), api.get(path, headers=SPANISH)
    assert (english.json()["language"], spanish.headers["Content-Language"]) == ("en", "es")
    assert "escalofríos" in spanish.text and "chills" not in spanish.text
    assert api.get(path, params={"language": "es"}).content == spanish.content
    assert api.get(path, headers=SPANISH | {"If-None-Match": english.headers["ETag"]}).status_code == 200
    unchanged = api.get(path, headers=SPANISH | {"If-None-Match": spanish.headers["ETag"]})
    assert unchanged.status_code == 304
    assert all("Accept-Language" in reply.headers["Vary"] for reply in (english, unchanged))


def test_the_published_rules_are_those_that_the_browser_is_tested_on(api):
    reply = api.get("/v1/advice/rules", params={"language": "pt"})
    assert reply.json() == load_guidance("pt").model_dump()
    assert "basis" not in reply.text
