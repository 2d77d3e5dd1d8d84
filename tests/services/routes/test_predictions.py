import json

import pytest
from PIL import Image

from tests.support.api import assert_problem
from tests.support.pictures import not_skin, saved, skin

EMERGENCY = json.dumps({"trouble_breathing": True})


@pytest.mark.parametrize("model", ["teacher", "student"])
def test_a_prediction_is_complete(api, bite, model):
    result = api.predict(bite, model=model, attention=True).json()
    assert result["model"]["name"] == model
    assert set(result["probabilities"]) == {known["id"] for known in api.get("/v1/settings").json()["classes"]}
    assert sum(result["probabilities"].values()) == pytest.approx(1)
    assert sum(map(sum, result["attention"])) == pytest.approx(1, abs=1e-4)
    assert [candidate["label"] for candidate in result["advice"]["candidates"]] == result["shortlist"]
    assert result["caveat"] == api.get("/v1/settings").json()["texts"]["caveat"]
    assert (result["stored"], result["not_stored_reason"]) == (False, "no_consent")


def test_the_reject_option_withholds_the_label(api, bite):
    result = api.predict(bite, min_confidence=1).json()
    assert (result["status"], result["label"], result["attention"]) == ("uncertain", None, None)
    assert result["shortlist"]


def test_the_service_has_a_gate_that_a_person_can_overrule(api):
    refused = api.predict(saved(not_skin()), answers=EMERGENCY).json()
    assert (refused["status"], refused["shortlist"], refused["probabilities"]) == ("not_skin", [], {})
    assert refused["advice"]["urgency"] == "emergency"
    assert api.predict(saved(not_skin()), skip_gate=True).json()["shortlist"]


def test_a_black_frame_gets_a_hint(api):
    result = api.predict(saved(Image.new("RGB", (640, 480)))).json()
    assert result["status"] == "poor_quality"
    assert "light" in result["summary"]


@pytest.mark.parametrize(
    ("upload", "status", "code"),
    [(b"", 422, "empty_photo"), (b"hello", 415, "not_a_photo"), (saved(skin())[:9000], 422, "damaged_photo")],
    ids=["empty", "text", "truncated"],
)
def test_a_bad_photo_is_named_and_still_gets_advice(api, upload, status, code):
    response = api.predict(upload, answers=EMERGENCY, region="GB")
    assert_problem(response, status, code)
    assert "999" in response.json()["advice"]["next_step"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"model": "gate"}, "teacher, student"),
        ({"min_confidence": "nan"}, "min_confidence"),
        ({"contribut": "true"}, "contribut"),
        ({"answers": "[1]"}, "JSON object"),
        ({"answers": '{"feever": true}'}, "feever"),
        ({"answers": '{"\\ud800": true}'}, "no question"),
        ({"told_keep": "some"}, "told_keep"),
        ({"withdrawal_secret": "short"}, "withdrawal_secret"),
        ({"suggested_label": "a\0b"}, "suggested_label"),
    ],
)
def test_a_bad_field_is_named(api, bite, fields, words):
    assert_problem(api.predict(bite, **fields), 422, "invalid_field", words)


@pytest.mark.parametrize("content_type", ["text/plain", "multipart/form-data", "multipart/form-data; boundary=x"])
def test_a_body_that_is_no_form_says_how_to_send_one(api, bite, content_type):
    response = api.post("/v1/predictions", content=bite, headers={"Content-Type": content_type})
    assert_problem(response, 422, "invalid_field", "curl -F")


@pytest.mark.parametrize("how", [{"language": "es"}, {"headers": {"Accept-Language": "fr, es-MX;q=0.9"}}], ids=str)
def test_a_prediction_and_its_errors_give_advice_in_the_language_asked_for(api, bite, how):
    def next_step(language):
        asked = {"answers": json.loads(EMERGENCY), "language": language}
        return api.post("/v1/advice", json=asked).json()["next_step"]

    replies = [
        api.predict(bite, answers=EMERGENCY, **how),
        api.predict(saved(not_skin()), answers=EMERGENCY, **how),
        api.predict(b"text", answers=EMERGENCY, **how),
        api.predict(bite, answers=EMERGENCY, model="none", **how),
        api.predict(bite, answers=[EMERGENCY, '{"trouble_breathing": false}'], **how),
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 415, 422, 422]
    assert {reply.json()["advice"]["next_step"] for reply in replies} == {next_step("es")} != {next_step("en")}
