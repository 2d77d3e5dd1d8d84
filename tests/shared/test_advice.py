import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biteai.shared.advice.guidance import GUIDANCE_FILE, load_guidance
from biteai.shared.advice.rules import URGENCIES, advise
from biteai.shared.errors import InvalidFieldError, SetupError

GUIDANCE = load_guidance()
DANGER = list(GUIDANCE.danger_questions)
ALL_NO = dict.fromkeys(DANGER, False)
ANSWERS = st.dictionaries(st.sampled_from(DANGER), st.booleans(), max_size=4).flatmap(
    lambda some: st.sampled_from([some, ALL_NO | some])
)
LABELS = st.lists(st.sampled_from([*GUIDANCE.classes, "midges"]), max_size=4, unique=True)

SITUATIONS = {
    "anaphylaxis: breathing": ("trouble_breathing", "emergency"),
    "anaphylaxis: swelling": ("face_or_throat_swelling", "emergency"),
    "anaphylaxis: faintness": ("faint", "emergency"),
    "anaphylaxis: hives": ("whole_body_signs", "emergency"),
    "spreading infection": ("hot_and_swollen fever", "emergency"),
    "fever with a spreading rash": ("fever spreading", "emergency"),
    "tick paralysis": ("weakness", "emergency"),
    "widow spider, or pain beyond the wound": ("severe_pain", "emergency"),
    "funnel-web": ("funnel_web", "emergency"),
    "severe dengue": ("travel whole_body_signs", "emergency"),
    "near the eye": ("near_eye_or_in_mouth", "emergency"),
    "fever": ("fever", "doctor_today"),
    "fever after travel": ("fever travel", "doctor_today"),
    "possible Lyme rash": ("spreading", "doctor_today"),
    "unwell after a tick": ("tick_seen unwell", "doctor_today"),
    "tick attached long": ("tick_attached_long", "doctor_today"),
    "local infection": ("pus", "doctor_today"),
    "infection, with weak immunity or not": ("hot_and_swollen", "doctor_today"),
    "recluse spider, or a large reaction": ("not_healing", "doctor_today"),
    "lasting sore after travel": ("not_healing travel", "doctor_today"),
    "earlier reaction": ("earlier_allergic_reaction", "doctor_today"),
    "ten stings": ("many_stings", "doctor_today"),
    "a tick and no illness": ("tick_seen", "watch"),
}


def rank(answers, labels=()):
    return URGENCIES.index(advise(answers, labels=labels).urgency)


@pytest.mark.parametrize(("signs", "urgency"), SITUATIONS.values(), ids=SITUATIONS)
def test_each_situation_has_its_urgency_and_names_its_cause(signs, urgency):
    advice = advise(ALL_NO | dict.fromkeys(signs.split(), True))
    assert advice.urgency == urgency
    assert advice.reasons
    assert set() < set(advice.set_by) <= set(signs.split())


@given(ANSWERS, LABELS, st.sampled_from(DANGER))
def test_a_danger_sign_or_a_photo_never_lowers_urgency(answers, labels, sign):
    assert rank(answers | {sign: True}, labels) >= rank(answers, labels) >= rank(answers)


@pytest.mark.parametrize("question", DANGER)
def test_self_care_needs_every_danger_question_answered(question):
    assert advise(ALL_NO).urgency == "self_care"
    assert advise(ALL_NO | {question: None}).urgency == "watch"


def test_the_photo_can_raise_urgency():
    assert advise(ALL_NO, labels=["fleas", "spiders"]).set_by == ["photo:spiders"]
    assert advise(ALL_NO, labels=["ticks"]).urgency == "doctor_today"


@given(ANSWERS, LABELS, st.sampled_from([None, "AU", "GB", "nowhere"]))
def test_all_advice_has_the_basics_and_nothing_second_hand(answers, labels, region):
    advice = advise(answers, region, labels)
    assert advice.first_aid and advice.emergency_signs and "not a diagnosis" in advice.disclaimer
    assert [candidate.label for candidate in advice.candidates] == labels
    text = advice.model_dump_json()
    assert set(re.findall(r'http[^"]+', text)) <= {source.url for source in GUIDANCE.official_sources.values()}
    assert not re.search(r"\d\s*(mg|ml|mcg|%|tablets?)|\{\w+\}", text)


@pytest.mark.parametrize(
    ("label", "words"), [("ticks", "growing rash"), ("spiders", "look the same"), ("other_skin", "look the same")]
)
def test_serious_classes_carry_their_warning(label, words):
    assert words in advise(labels=["fleas", label]).candidates[1].model_dump_json()


def test_setting_answers_fit_or_do_not():
    fleas, bed_bugs = advise({"pets": "yes", "place": "Outdoors"}, labels=["fleas", "bed_bugs"]).candidates
    assert [(clue.question, clue.fits) for clue in fleas.clues + bed_bugs.clues] == [("pets", True), ("place", False)]


@pytest.mark.parametrize(
    ("region", "number"),
    [("US", "911"), (" au ", "000"), ("AUS", "000"), ("AU-NSW", "000"), ("uk", "999"), ("ZZ", "your local emergency")],
)
def test_the_region_picks_the_emergency_number(region, number):
    assert number in advise({"faint": True}, region).next_step


def test_australians_are_not_told_to_pull_a_tick():
    assert "tweezers" in advise(region="US", labels=["ticks"]).model_dump_json()
    assert "tweezers" not in advise(region="AU", labels=["ticks"]).model_dump_json()


def test_a_misspelt_question_is_named_and_hides_no_emergency():
    with pytest.raises(InvalidFieldError, match=r"'feever'\. Did you mean 'fever'") as caught:
        advise({"feever": True, "faint": True})
    assert caught.value.advice.urgency == "emergency"


@pytest.mark.parametrize("answers", [{"fever": "maybe"}, {"fever": [True]}, {"place": True}])
def test_an_unreadable_answer_is_refused(answers):
    with pytest.raises(InvalidFieldError, match=next(iter(answers))):
        advise(answers)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('all_yes = ["weakness"]', 'all_yes = ["weaknes"]', "unknown question weaknes"),
        ('urgency = "emergency"', 'urgency = "urgent"', "urgency"),
        ('sources = ["lyme"]', 'sources = ["a_blog"]', "unknown source a_blog"),
        ('all_yes = ["many_stings"]', 'all_yes = ["fever"]', "lone yes to many_stings"),
        ('place = ["indoors"]', 'place = ["inside"]', "unknown answer inside"),
        ("[next_step]", "[next_step", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_rules_is_caught(tmp_path, old, new, complaint):
    edited = tmp_path / "advice.toml"
    edited.write_text(GUIDANCE_FILE.read_text().replace(old, new, 1))
    with pytest.raises(SetupError, match=complaint):
        load_guidance(edited)
