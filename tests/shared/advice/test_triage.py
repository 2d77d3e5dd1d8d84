"""What must hold on every path, tried on seeded people, and how the interview is laid out."""

import random
import re

import pytest

from biteai.shared.advice.rules import advise
from biteai.shared.schemas.advice import URGENCIES
from tests.support.advice_cases import BOOK, DANGER, photo_of, random_person, random_setting
from tests.support.interview import play_interview, whole_person

EMERGENCY_SCREEN = set(BOOK.screens[0].questions)
# Wordings that must not be shown together, written apart from the `replaces` that keeps them apart.
CONTRADICTIONS = [
    (r"Bandage the whole limb", r"tie anything|[Cc]old|Wash|raise|legs raised|Never tie|Cover it loosely|tweezers"),
    (r"Keep completely still|do not stand or walk", r"how to get there|[Pp]harmacist"),
    (r"tweezers", r"do not pull, squeeze|Do not dig"),
    (r"use it at once", r"auto-injector to hand"),
    (r"Call \S+ now|Call your local emergency number now", r"[Pp]harmacist|appointment|each day|every day|30 days"),
    (r"advice today, from|straight away, not later|doctor at once", r"appointment|each day|every day|soon about"),
    (r"Give a baby no", r"pharmacist can suggest"),
    (r"Cover it loosely", r"cold pack"),
]


def people(count, seed):
    chance = random.Random(seed)
    return [(random_person(chance), random_setting(chance), chance) for _ in range(count)]


def rank(answers, **setting):
    return URGENCIES.index(advise(answers, **setting).urgency)


def would_be_asked(key, person, region, photo_pattern, **_):
    """False for a follow-up to something that this person does not have, such as `in_mouth` for a bite on the arm."""
    facts = {f"{name}={answer}" for name, answer in person.items()} | {name for name in person if person[name] is True}
    if person["pattern"] == "unsure" and photo_pattern and photo_pattern.id in BOOK.patterns:
        facts = facts - {"pattern=unsure"} | {f"pattern={photo_pattern.id}"}
    if advise(region=region).emergency_number == "000":
        facts.add("region=AU")
    return not BOOK.questions[key].ask_if or not facts.isdisjoint(BOOK.questions[key].ask_if)


def consistent(person, setting):
    return person | {key: False for key in DANGER if not would_be_asked(key, person, **setting)}


def test_all_the_answers_at_once_give_what_the_interview_gives():
    reached = set()
    for person, setting, _ in people(1200, seed=1):
        person = consistent(person, setting)
        at_once = advise(person, **setting)
        assert play_interview(person, **setting).advice.urgency == at_once.urgency, (person, setting)
        assert at_once.next_questions == []
        reached.add(at_once.urgency)
    assert reached == set(URGENCIES)


def test_a_yes_never_lowers_the_urgency():
    for person, setting, chance in people(150, seed=2):
        for answers in (person, dict(chance.sample(list(person.items()), chance.randrange(len(person))))):
            before = rank(answers, **setting)
            assert [sign for sign in DANGER if rank(answers | {sign: True}, **setting) < before] == [], answers


def test_a_photo_never_lowers_the_urgency():
    for person, setting, _ in people(500, seed=3):
        assert rank(person, **setting) >= rank(person, region=setting["region"])


@pytest.mark.parametrize("region", [None, "US", "AU", "GB"])
@pytest.mark.parametrize("age", ["under_1", "child", "adult", "over_65"])
@pytest.mark.parametrize("pattern", ["bump", "spots"])
def test_no_self_care_while_an_answer_that_could_raise_it_is_open(pattern, age, region):
    setting = {"region": region, "labels": ["fleas"], "photo_pattern": photo_of(pattern)}
    done = play_interview({"age": age}, **setting)
    assert done.advice.urgency == "self_care"
    for key in done.asked:
        assert rank(done.answers | {key: None}, **setting) == rank(done.answers | {key: "unsure"}, **setting) == 1
    for key in BOOK.questions.keys() - done.answers.keys():
        if would_be_asked(key, done.answers, **setting):
            assert all(rank(done.answers | {key: answer}, **setting) == 0 for answer in BOOK.questions[key].answers)


def test_nothing_that_is_left_unasked_could_raise_a_settled_urgency():
    for person, setting, _ in people(300, seed=4):
        done = play_interview(person, **setting)
        known = {"pattern": None} | done.answers
        worst = {key: True for key in DANGER if key not in known and would_be_asked(key, known, **setting)}
        for age in ("under_3_months", "over_65"):
            rest = {"age": age, "pattern": "sore", "since": "over_2_days"} | worst
            assert advise(rest | done.answers, **setting).urgency == done.advice.urgency, (done.answers, setting)


def test_no_two_steps_shown_together_contradict():
    met = set()
    for person, setting, chance in people(2500, seed=5):
        advice = advise(person | dict.fromkeys(chance.sample(DANGER, chance.randrange(3)), True), **setting)
        own = [step for candidate in advice.candidates for step in candidate.first_aid]
        shown = [advice.next_step, *advice.steps, *advice.first_aid, *own]
        assert len(set(shown)) == len(shown)
        for one, other in CONTRADICTIONS:
            if any(re.search(one, step) for step in shown):
                met.add(one)
                assert [step for step in shown if re.search(other, step) and not re.search(one, step)] == [], shown
    assert len(met) == len(CONTRADICTIONS)


def test_all_advice_has_the_basics_and_nothing_second_hand():
    official = {source.url for source in BOOK.official_sources.values()}
    for person, setting, _ in people(300, seed=6):
        advice = advise(person, **setting)
        assert advice.reasons and advice.first_aid and advice.emergency_signs and advice.sources
        assert advice.set_by or advice.urgency in ("self_care", "watch")
        assert ("start CPR" in " ".join(advice.steps)) == (advice.urgency == "emergency")
        text = advice.model_dump_json()
        assert set(re.findall(r'http[^"]+', text)) <= official
        assert not re.search(r"\d\s*(mg|ml|mcg|%|tablets?)|\{\w+\}", text)


def test_every_screen_is_a_short_list_of_signs_or_one_choice():
    for person, setting, _ in people(500, seed=7):
        done = play_interview(person, **setting)
        first, *others = done.screens
        assert set(first) <= EMERGENCY_SCREEN and len(first) <= 11
        for screen in others:
            choices = [BOOK.questions[key].choices for key in screen]
            assert len(screen) == 1 if any(choices) else len(screen) <= 7
            assert len(choices[0]) <= 7
        assert "spreading" in done.asked or done.advice.urgency == "emergency"


@pytest.mark.parametrize("region", [None, "AU", "US"])
@pytest.mark.parametrize("pattern", ["bump", "spots"])
@pytest.mark.parametrize("has_photo", [True, False])
def test_a_healthy_adult_is_done_in_five_screens(pattern, region, has_photo):
    done = play_interview({"pattern": pattern}, photo_pattern=photo_of(pattern) if has_photo else None, region=region)
    assert (done.advice.urgency, len(done.screens)) == ("self_care", 5)
    assert ("funnel_web" in done.asked) == (region == "AU")


@pytest.mark.parametrize(
    ("person", "follow_ups"),
    [
        ({}, set()),
        ({"pattern": "spots"}, {"painful_band", "night_itch"}),
        ({"pattern": "patch"}, {"painful_band", "large_patch"}),
        ({"hot_and_swollen": True}, {"since", "large_patch"}),
        ({"tick_seen": True}, {"tick_stuck", "tick_attached_long"}),
        ({"near_eye_or_in_mouth": True}, {"in_mouth", "eye_signs"}),
        ({"many_stings": True, "age": "child"}, {"scorpion_sting"}),
        ({"many_stings": True}, set()),
    ],
)
def test_follow_ups_appear_only_when_relevant(person, follow_ups):
    asked = play_interview({"pattern": "bump"} | person, region="US").asked
    assert {key for key in asked if BOOK.questions[key].ask_if} == follow_ups


def test_an_emergency_ends_the_interview():
    assert len(play_interview({"stroke_signs": True}).screens) == 1
    assert advise({"faint": True}).next_questions == []


@pytest.mark.parametrize(
    ("sign", "question", "assumed", "better", "then"),
    [
        ("near_eye_or_in_mouth", "in_mouth", "emergency", False, "doctor_today"),
        ("hot_and_swollen", "since", "doctor_today", "under_2_days", "watch"),
    ],
)
def test_an_open_follow_up_counts_as_its_worse_value_and_is_asked(sign, question, assumed, better, then):
    answers = whole_person({"pattern": "bump", sign: True})
    advices = [advise(answers | {question: answer}) for answer in (None, "unsure", better)]
    found = [(advice.urgency, advice.next_questions, advice.set_by) for advice in advices]
    assert found == [(assumed, [question], [sign]), (assumed, [], [sign]), (then, [], [sign])]


@pytest.mark.parametrize("question", ["age", "pattern"])
def test_an_open_age_or_pattern_only_rules_out_self_care(question):
    answers = whole_person({"pattern": "bump", question: None})
    advice = advise(answers)
    assert (advice.urgency, advice.next_questions) == ("watch", [question])
    assert advise(answers | {"fever": True}).urgency == "doctor_today"


@pytest.mark.parametrize("key", DANGER)
def test_a_yes_counts_even_if_it_would_not_have_been_asked(key):
    assert advise(whole_person({"pattern": "bump", key: True})).urgency != "self_care"
