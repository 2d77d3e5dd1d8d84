"""Requests as other languages' HTTP clients write them. No input is ever silently ignored."""

import gzip
import json

import pytest

from tests.support.api import assert_problem
from tests.support.pictures import saved, skin

PHOTO = saved(skin(size=(160, 120)))
EMERGENCY = '{"trouble_breathing": true}'
CLOSING = b"--b--\r\n"


def part(name, content, more=""):
    content = content if isinstance(content, bytes) else content.encode()
    return f'--b\r\nContent-Disposition: form-data; name="{name}"{more}\r\n\r\n'.encode() + content + b"\r\n"


FILE, REGION = part("file", PHOTO, '; filename="arm.jpg"'), part("region", "GB")


def send(api, *parts, **options):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    return api.post("/v1/predictions", content=b"".join(parts), headers=headers, **options)


def assert_emergency(response, status=200):
    assert response.status_code == status, response.text
    advice = response.json()["advice"]
    assert (advice["urgency"], advice["emergency_number"]) == ("emergency", "999")


@pytest.mark.parametrize(
    "answers",
    [
        part("answers[trouble_breathing]", "true"),
        part("answers[trouble_breathing]", "1") + part("answers[fever]", "0"),
        part("answers.trouble_breathing", "True"),
        part("answers[trouble_breathing]", "true") + part("answers", '{"fever": false}'),
        part("answers", json.dumps(EMERGENCY)),
        part("answers", f"\ufeff{EMERGENCY}", '; filename="blob"'),
    ],
    ids=["dart", "php", "dotted", "mixed", "retrofit", "file"],
)
def test_answers_are_read_in_any_usual_encoding(api, answers):
    assert_emergency(send(api, FILE, REGION, answers, CLOSING))


def test_every_question_can_be_a_part_of_its_own(api):
    parts = [part(f"answers[{question['id']}]", "unsure") for question in api.get("/v1/settings").json()["questions"]]
    assert send(api, FILE, *parts, CLOSING).json()["advice"]["next_questions"] == []


@pytest.mark.parametrize(
    "stray",
    [
        part("trouble_breathing", "true"),
        part("answer", EMERGENCY),
        part("answers[0][trouble_breathing]", "true"),
        part("answers[]", EMERGENCY),
        part("answers[trouble_breathing]", "true") + part("answers[trouble_breathing]", "false"),
        part("answers[trouble_breathing]", "true") + part("answers[feever]", "true"),
        part("answers", EMERGENCY) + part("suggested_label", "x" * 20_000),
        part("answers", EMERGENCY) + part("", "x"),
        part("answers", EMERGENCY) + b"--b\r\nnot a header\r\n\r\n",
        part("answers", EMERGENCY) + FILE,
    ],
    ids=["bare", "misspelt", "nested", "list", "conflict", "unknown", "long", "nameless", "broken", "two photos"],
)
def test_a_form_that_is_refused_still_carries_the_emergency(api, stray):
    assert_emergency(send(api, FILE, REGION, stray, CLOSING), 422)


def test_an_error_gives_no_advice_that_an_unread_answer_could_make_false(api):
    assert send(api, FILE, part("symptoms", "cannot breathe"), CLOSING).json()["advice"] is None


@pytest.mark.parametrize("ending", [b"", b"--b", b"--b\r\n", b"--b--"])
def test_a_form_with_no_closing_boundary_keeps_its_last_field(api, ending):
    assert_emergency(send(api, FILE, REGION, part("answers", EMERGENCY), ending))
    assert_emergency(send(api, REGION, part("answers", EMERGENCY), FILE, ending))


def test_a_form_cut_anywhere_in_its_last_field_is_never_answered_without_it(api):
    last = part("answers", EMERGENCY)
    for length in range(last.index(b":") + 1, len(last) - 2):
        assert send(api, FILE, REGION, last[:length]).status_code == 422, last[:length]
    assert_emergency(send(api, FILE, REGION, last[:-2]), 422)


def test_a_photo_needs_no_file_name(api):
    assert_emergency(send(api, part("file", PHOTO), REGION, part("answers", EMERGENCY), CLOSING))
    assert_problem(send(api, part("file", "arm.jpg"), CLOSING), 422, "invalid_field", "file=@")
    assert_problem(send(api, part("image", PHOTO), CLOSING), 422, "invalid_field", "the photo as `file`")


def test_fields_may_be_quoted_as_json(api):
    reply = send(api, FILE, part("answers", EMERGENCY), part("region", '"GB"'), part("model", '"student"'), CLOSING)
    assert_emergency(reply)
    assert reply.json()["model"]["name"] == "student"


def test_the_query_counts_like_the_form(api):
    reply = send(api, FILE, REGION, CLOSING, params={"answers": EMERGENCY, "model": "student"})
    assert_emergency(reply)
    assert reply.json()["model"]["name"] == "student"
    assert_problem(send(api, FILE, CLOSING, params={"modle": "student"}), 422, "invalid_field", "modle")
    denial = part("answers", '{"trouble_breathing": false}')
    assert_emergency(send(api, FILE, REGION, denial, CLOSING, params={"answers": EMERGENCY}), 422)


@pytest.mark.parametrize("content_type", ["image/jpeg", "image/*", "IMAGE/HEIC", "application/octet-stream"])
def test_the_photo_may_be_the_whole_body(api, content_type):
    def post(content):
        query = {"answers[trouble_breathing]": "yes", "region": "GB"}
        return api.post("/v1/predictions", content=content, params=query, headers={"Content-Type": content_type})

    assert_emergency(post(PHOTO))
    assert post(PHOTO).json()["probabilities"] == api.predict(PHOTO).json()["probabilities"]
    assert_emergency(post(b"text"), 415)


def test_a_photo_that_is_too_large_still_gets_the_advice_in_its_query(api):
    headers = {"Content-Type": "image/jpeg", "Content-Length": str(2**30)}
    assert_emergency(api.post("/v1/predictions", params={"answers": EMERGENCY, "region": "GB"}, headers=headers), 413)


@pytest.mark.parametrize(
    ("path", "content_type", "body"),
    [
        ("/v1/predictions", "multipart/form-data; boundary=b", FILE + CLOSING),
        ("/v1/predictions", "image/jpeg", PHOTO),
        ("/v1/advice", "application/json", b"{}"),
    ],
    ids=["form", "photo", "json"],
)
def test_a_compressed_body_is_refused_by_name(api, path, content_type, body):
    headers = {"Content-Type": content_type, "Content-Encoding": "gzip"}
    reply = api.post(path, content=gzip.compress(body), headers=headers)
    assert_problem(reply, 415, "unsupported_encoding", "gzip")
    assert reply.headers["Accept-Encoding"] == "identity"
