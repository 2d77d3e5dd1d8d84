import json
import re

import pytest

from biteai.shared.advice.generate.catalogues import sentences_in_use
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import translator
from tests.client.network import refuse_connection
from tests.support.pictures import not_skin, saved
from tests.support.processes import ROOT

QUESTIONS = load_guidance().questions
NONE = "0"


def number(question, choice):
    return QUESTIONS[question].answers.index(choice) + 1


def keys(*replies):
    return "".join(f"{reply}\n" for reply in replies)


def sign(biteai, question, *answers):
    """Its number on the screen that follows these answers."""
    advice = json.loads(biteai("advice", "--json", *(f"--answer={answer}" for answer in answers)).stdout)
    return advice["next_questions"].index(question) + 1


HEALTHY_ADULT = (NONE, NONE, number("age", "adult"))


@pytest.fixture
def ask(biteai, network, photo):
    def ask(*replies, more=(), status=0):
        command = ["classify", photo, "--server", network.url, "--ask", "--json", *more]
        result = biteai(*command, stdin=keys(*replies), status=status)
        return json.loads(result.stdout.splitlines()[0])["advice"], result.stderr

    return ask


def test_an_ordinary_bite_takes_five_screens_and_one_upload(ask, network):
    network.sees("spots")
    advice, shown = ask(*HEALTHY_ADULT, "", NONE, more=["--contribute"])
    assert (advice["urgency"], advice["next_questions"], shown.count(" > ")) == ("self_care", [], 5)
    assert [candidate["label"] for candidate in advice["candidates"]] == ["fleas", "mosquitos"]
    assert len(network.uploads) == 1


def test_an_emergency_ends_the_questions_before_any_photo_is_read(biteai, ask, network):
    network.intercept = refuse_connection
    advice, shown = ask("", "perhaps", "99", "0 1", sign(biteai, "stroke_signs"), more=["--region", "NO"], status=1)
    assert advice["set_by"] == ["stroke_signs"]
    assert (shown.count("not one of the choices"), shown.count(" > "), shown.count("Call 113 now")) == (4, 5, 1)
    assert shown.index("Call 113 now") < shown.index("Cannot reach")


def test_a_provisional_emergency_is_shown_and_then_settled(biteai):
    near_eye = sign(biteai, "near_eye_or_in_mouth")
    result = biteai("advice", "--ask", "--json", "--region", "GB", stdin=keys(near_eye, NONE))
    assert result.stderr.index("Call 999 now") < result.stderr.index(QUESTIONS["in_mouth"].text)
    assert json.loads(result.stdout)["urgency"] != "emergency"
    assert json.loads(biteai("advice", "--ask", "--json", stdin=keys(near_eye)).stdout)["urgency"] == "emergency"


@pytest.mark.parametrize(
    ("seen", "said", "urgency"),
    [("bump", "sore", "doctor_today"), ("sore", "bump", "watch"), ("sore", None, "doctor_today")],
)
def test_the_person_corrects_the_pattern(ask, network, seen, said, urgency):
    network.sees(seen)
    advice, _ = ask(*HEALTHY_ADULT, number("pattern", said) if said else "?", NONE)
    assert advice["urgency"] == urgency


def test_a_pattern_that_is_not_confident_is_not_confirmed_by_enter(ask, network):
    network.sees("bump", confident=False)
    advice, shown = ask(*HEALTHY_ADULT, "")
    assert "not one of the choices" in shown and advice["next_questions"] == ["pattern"]


def test_each_photo_has_its_own_pattern_and_the_rest_is_asked_once(biteai, network, photo, bite):
    network.sees("bump")
    (other := photo.with_name("leg.jpg")).write_bytes(bite)
    replies = keys(*HEALTHY_ADULT, "", NONE, number("pattern", "sore"))
    result = biteai("classify", photo, other, "--server", network.url, "--ask", "--json", stdin=replies)
    assert [json.loads(line)["advice"]["urgency"] for line in result.stdout.splitlines()] == [
        "self_care",
        "doctor_today",
    ]
    assert result.stderr.count(" > ") == 6


@pytest.mark.parametrize("fault", ["not skin", "damaged", "dead server"])
def test_without_a_usable_photo_the_person_chooses_the_pattern(ask, network, photo, fault):
    photo.write_bytes(saved(not_skin()) if fault == "not skin" else b"\xff\xd8\xff")
    network.intercept = refuse_connection if fault == "dead server" else None
    advice, shown = ask(*HEALTHY_ADULT, number("pattern", "sore"), NONE, status=int(fault != "not skin"))
    assert "go on without a photo" in shown and advice["urgency"] == "doctor_today"


def test_not_sure_is_not_asked_again_and_is_never_taken_for_no(biteai):
    replies = keys("?", *HEALTHY_ADULT[1:], number("pattern", "bump"), NONE)
    advice = json.loads(biteai("advice", "--ask", "--json", stdin=replies).stdout)
    assert (advice["urgency"], advice["next_questions"]) == ("watch", [])


def test_several_signs_and_not_sure_of_the_rest(biteai):
    typed = f"{sign(biteai, 'faint')}, {sign(biteai, 'weakness')}?"
    assert set(json.loads(biteai("advice", "--ask", "--json", stdin=keys(typed)).stdout)["set_by"]) == {
        "faint",
        "weakness",
    }


def test_the_end_of_the_input_leaves_the_rest_open(ask, network):
    network.sees("bump")
    advice, shown = ask(NONE)
    assert advice["urgency"] == "watch" and "fever" in advice["next_questions"] and shown.count(" > ") == 2


def test_advice_shows_local_lines_and_what_to_answer_next(biteai, network):
    shown = biteai("advice", "--answer", "fever=yes", "--region", "gb").stdout
    for words in ("See a doctor today", "Ambulance: 999", "Health advice line: 111", "trouble_breathing=yes|no"):
        assert words in shown
    assert network.requests == []


@pytest.mark.parametrize("output", [[], ["--json"]])
def test_advice_keeps_the_emergency_when_answers_conflict(biteai, output):
    result = biteai("advice", "--answer=faint=no", "--answer=faint=yes", "--region", "US", *output, status=1)
    assert "Call 911 now" in result.stdout and "Call 911 now" in result.stderr
    assert "two different answers" in result.stderr


def test_a_language_with_no_translation_is_named(biteai):
    assert "no translation into 'fr'" in biteai("advice", "--language", "fr").stderr
    assert biteai("advice", "--language", "en-GB").stderr == ""


@pytest.mark.parametrize("language", ["es", "pt-BR"])
@pytest.mark.parametrize("served", [False, True])
def test_no_english_is_left_in_a_translated_run(biteai, network, start_api, photo, language, served):
    network.api = start_api(keep_uploads="all") if served else network.api
    photo.with_name("b.png").write_bytes(saved(not_skin(), "PNG"))
    photo.with_name("c.txt").write_text("notes")
    command = ["classify", photo.parent, "--language", language, *(["--server", network.url] if served else [])]
    replies = keys("x", *HEALTHY_ADULT, number("pattern", "patch"), NONE, 1)
    results = [
        biteai(*command, "--ask", "--region", "AU", stdin=replies),
        biteai("classify", photo, *command[2:], "--answer", "pets=yes"),
        biteai("advice", "--language", language, "--answer", "faint=yes"),
    ]
    shown = re.sub(r"https?://\S+|\S+=\S+|" + re.escape(str(photo.parent)), "", "".join(it.output for it in results))
    shown = " ".join(shown.replace("│", " ").split())

    for domain, sentences in sentences_in_use(ROOT).items():
        translate = translator(language, domain)
        for sentence in sentences:
            words = max(re.split(r"\{\w+\}", sentence), key=len).strip()
            assert words in translate(sentence) or not re.search(rf"\b{re.escape(words)}(?!\w)", shown), sentence
    assert not re.findall(r"\b(?:the|is|not|this|photo|you|your|with|of these)\b", shown, re.IGNORECASE)
    assert load_guidance(language).questions["faint"].text in shown
