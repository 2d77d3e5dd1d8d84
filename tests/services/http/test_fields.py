"""Conflicting answers are an error that still carries the more urgent advice."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.api import assert_problem

YES, NO = '{"faint": true}', '{"faint": false}'
CONFLICTS = [
    ['{"faint": true, "faint": false}'],
    ['{"faint": false, "faint": true}'],
    ['{"faint": "yes", "faint": null}'],
    ['{"faint": true, "faint": "unsure"}'],
    [YES, NO],
    [NO, YES],
    [YES, "{}"],
    [YES, '{"fever": false}'],
]


def ask_advice(api, *answers, more='"region": "GB"'):
    body = ", ".join([*(f'"answers": {text}' for text in answers), more])
    return api.post("/v1/advice", content=f"{{{body}}}", headers={"Content-Type": "application/json"})


def assert_refused_with_the_emergency(response, words):
    assert_problem(response, 422, "invalid_field", words)
    assert response.json()["advice"]["urgency"] == "emergency"
    assert response.json()["advice"]["emergency_number"] == "999"


@pytest.mark.parametrize("answers", CONFLICTS, ids=str)
def test_conflicting_answers_on_both_routes(api, bite, answers):
    assert_refused_with_the_emergency(api.predict(bite, answers=answers, region="GB"), "answers")
    assert_refused_with_the_emergency(ask_advice(api, *answers), "answers")


def test_unreadable_answers_do_not_hide_readable_ones(api, bite):
    assert_refused_with_the_emergency(api.predict(bite, answers=[YES, "{faint"], region="GB"), "answers")
    assert api.predict(bite, answers="{faint").json()["advice"] is None


def test_any_other_field_with_two_values_is_named(api, bite):
    assert_refused_with_the_emergency(api.predict(bite, answers=YES, region="GB", contribute=[0, 1]), "contribute")
    assert_refused_with_the_emergency(ask_advice(api, YES, more='"region": "US", "region": "GB"'), "region")


@pytest.mark.parametrize("answers", [[YES, YES], ['{"faint": true, "faint": true}']], ids=str)
def test_a_repeat_that_agrees_is_no_error(api, bite, answers):
    assert api.predict(bite, answers=answers).raise_for_status().json()["advice"]["urgency"] == "emergency"
    assert ask_advice(api, *answers).raise_for_status().json()["urgency"] == "emergency"


_PAIR = st.tuples(st.sampled_from(["faint", "fever"]), st.sampled_from([True, False, None, "no", "unsure"]))


@settings(max_examples=60)
@given(st.lists(st.lists(_PAIR, max_size=3), min_size=1, max_size=3))
def test_a_yes_to_an_emergency_counts_wherever_it_stands(api, objects):
    texts = ["{" + ", ".join(f'"{key}": {json.dumps(value)}' for key, value in pairs) + "}" for pairs in objects]
    body = ask_advice(api, *texts).json()
    advice = body.get("advice", body) or {}
    assert (advice.get("urgency") == "emergency") == any(("faint", True) in pairs for pairs in objects)


@pytest.mark.parametrize(
    "sent",
    [
        {"json": {"region": "GB"}, "params": {"answers": YES}},
        {"params": {"answers[faint]": "yes", "region": "GB"}},
        {"json": {"faint": True, "region": "GB"}},
        {"json": {"answers": {"faint": True}, "region": "GB", "lables": []}},
        {"json": {"answers": YES, "region": "GB"}},
        {"json": {"answers": [{"faint": True}], "region": "GB"}},
        {"data": {"answers[faint]": "true", "region": "GB"}},
        {"content": f'{{"answers": {YES}, "region": "GB"}}', "headers": {"Content-Type": "text/plain"}},
    ],
    ids=str,
)
def test_advice_that_is_asked_for_in_the_wrong_way_is_refused_with_the_emergency(api, sent):
    assert_refused_with_the_emergency(api.post("/v1/advice", **sent), "")
