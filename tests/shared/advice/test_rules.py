import pytest

from biteai.shared.advice.rulebook import PhotoCondition
from biteai.shared.advice.rules import advise
from biteai.shared.advice.triage import find_in_photo
from biteai.shared.errors import InvalidFieldError
from tests.support.advice_cases import BOOK, photo_of
from tests.support.interview import whole_person

WELL = whole_person({"pattern": "bump"})
# Each question of 9a64742, with the urgency that a lone yes to it gave.
RELEASED = {
    "emergency": "trouble_breathing face_or_throat_swelling faint whole_body_signs weakness severe_pain "
    "near_eye_or_in_mouth funnel_web",
    "doctor_today": "fever spreading hot_and_swollen pus not_healing unwell tick_attached_long many_stings "
    "earlier_allergic_reaction",
    "watch": "tick_seen travel",
}
RELEASED_NO = dict.fromkeys(" ".join(RELEASED.values()).split(), False)
# Ambulance; nurse line; poison line.
NUMBERS = {
    "US": "911;;1-800-222-1222",
    "CA": "911;811;1-844-764-7669,1-800-463-5060",
    "GB": "999;111;",
    "IE": "112,999;;01 809 2166",
    "AU": "000;1800 022 222;13 11 26",
    "NZ": "111;0800 611 116;0800 764 766",
    "ZA": "10177,112;;0861 555 777",
    "PT": "112;808 24 24 24;800 250 250",
    "ES": "112;;91 562 04 20",
    "DE": "112;116 117;",
    "AT": "144,112;1450;01 406 43 43",
    "CH": "144,112;;145",
    "NO": "113;116 117;22 59 13 00",
    "SE": "112;1177;112",
    "PE": "106;113;",
    "JP": "119;#7119;",
    "KR ID": "119;;",
    "PK": "1122,115;;",
    "FR": "15,112;;",
    "IT": "112,118;;",
    "IN": "112,108;;",
    "NG NL PL BE DK FI TR RU BG CY CZ EE GR HR HU IS LT LU LV MT RO SI SK": "112;;",
    "MX EC VE CR DO UY PY PH": "911;;",
    "AR": "107,911;;",
    "BR": "192;;",
    "CL": "131;;",
    "CO EG": "123;;",
    "KE BD MY": "999;;",
    "CN": "120;;",
    "TH": "1669;;",
    "VN IR": "115;;",
}


@pytest.mark.parametrize(("urgency", "sign"), [(tier, sign) for tier in RELEASED for sign in RELEASED[tier].split()])
def test_a_released_question_keeps_its_meaning(urgency, sign):
    advice = advise(RELEASED_NO | {sign: True})
    assert (advice.urgency, advice.set_by) == (urgency, [sign])


def test_a_released_app_is_told_what_self_care_still_needs():
    assert advise(RELEASED_NO).urgency == "watch"
    none_of_these = {key: False for key, question in BOOK.questions.items() if question.group == "danger"}
    assert advise(none_of_these, labels=["fleas"]).reasons == [BOOK.undescribed_reason]
    assert advise(none_of_these | {"age": "adult", "pattern": "spots"}, labels=["fleas"]).urgency == "self_care"


def test_labels_alone_keep_the_species_rules():
    assert advise(WELL, labels=["fleas", "bees", "ants", "spiders"]).set_by == ["photo:spiders"]
    assert advise(WELL, labels=["ticks"]).urgency == advise(WELL, labels=["other_skin"]).urgency == "doctor_today"


def test_with_a_pattern_the_species_only_sets_a_floor_of_watch():
    advice = advise(WELL, labels=["ticks", "other_skin"], photo_pattern=photo_of("bump"))
    assert (advice.urgency, advice.set_by[0]) == ("watch", "photo:ticks")


@pytest.mark.parametrize("answer", [None, "unsure"])
def test_the_photos_pattern_leads_until_the_person_corrects_it(answer):
    advice = advise(WELL | {"pattern": answer}, photo_pattern=photo_of("sore"))
    assert (advice.urgency, advice.set_by) == ("doctor_today", ["photo:sore"])
    assert advice.next_questions == ([] if answer else ["pattern"])


@pytest.mark.parametrize("seen", ["sore", "patch", "other", "bug"])
def test_an_overruled_pattern_still_gives_watch(seen):
    advice = advise(WELL, photo_pattern=photo_of(seen))
    assert (advice.urgency, advice.set_by) == ("watch", [f"photo:{seen}"])


def test_a_worrying_runner_up_gives_watch_and_says_when_to_book():
    advice = advise(WELL, photo_pattern=photo_of("bump", other=0.3, sore=0.19))
    assert (advice.urgency, advice.set_by) == ("watch", ["photo:other"])
    assert "book an appointment" in " ".join(advice.steps)


@pytest.mark.parametrize(
    ("condition", "found"),
    [
        ({"patterns": ["sore", "other"], "least_probability": 0.3}, ("other",)),
        ({"patterns": ["sore", "other"], "least_probability": 0.31}, ()),
        ({"patterns": ["sore", "other"]}, ()),
        ({"classes": ["ticks"], "within_first": 2}, ("ticks",)),
        ({"classes": ["ticks"], "within_first": 1}, ()),
        ({"classes": ["ticks"], "pattern_read": False}, ()),
    ],
)
def test_each_kind_of_photo_condition(condition, found):
    pattern = photo_of("bump", other=0.2, sore=0.1)
    assert find_in_photo(PhotoCondition(**condition), ["fleas", "ticks"], pattern) == found


@pytest.mark.parametrize(("region", "numbers"), [(code, row) for key, row in NUMBERS.items() for code in key.split()])
def test_each_country_has_its_help_lines(region, numbers):
    advice = advise({"faint": True}, region)
    kinds = ("ambulance", "nurse", "poison")
    assert ";".join(",".join(line.number for line in advice.help_lines if line.kind == k) for k in kinds) == numbers
    assert advice.next_step == f"Call {advice.help_lines[0].number} now." == f"Call {advice.emergency_number} now."


@pytest.mark.parametrize(
    ("region", "number"),
    [(" au ", "000"), ("AUS", "000"), ("AU-NSW", "000"), ("uk", "999"), ("NOR", "113"), ("ZZ", "your local emergency")],
)
def test_a_region_may_be_spelt_in_several_ways(region, number):
    assert number in advise({"faint": True}, region).next_step


def test_australians_are_not_told_to_pull_a_tick_and_hear_of_the_redback():
    assert "tweezers" in advise(region="US", labels=["ticks"]).model_dump_json()
    australian = advise(region="AU", labels=["ticks", "spiders"]).model_dump_json()
    assert "tweezers" not in australian and "redback" in australian


def test_the_funnel_web_is_an_emergency_sign_unless_the_country_is_another():
    found = ["spider" in " ".join(advise(region=region).emergency_signs) for region in ("AU", None, "US")]
    assert found == [True, True, False]


def test_setting_answers_fit_or_do_not():
    fleas, bed_bugs = advise({"pets": "yes", "place": "Outdoors"}, labels=["fleas", "bed_bugs"]).candidates
    assert [(clue.question, clue.fits) for clue in fleas.clues + bed_bugs.clues] == [("pets", True), ("place", False)]


def test_a_caller_may_change_its_advice():
    advice = advise(labels=["fleas"], region="US")
    before = advice.model_dump()
    for items in (advice.first_aid, advice.next_questions, advice.candidates[0].watch_for):
        items.clear()
    advice.sources[0].name = advice.help_lines[0].number = ""
    assert advise(labels=["fleas"], region="US").model_dump() == before


def test_a_misspelt_question_is_named_and_hides_no_emergency():
    with pytest.raises(InvalidFieldError, match=r"'feever'\. Did you mean 'fever'") as caught:
        advise({"feever": True, "faint": True})
    assert caught.value.advice.urgency == "emergency"


@pytest.mark.parametrize("answers", [{"fever": "maybe"}, {"fever": [True]}, {"place": True}, {"age": "2 months"}])
def test_an_unreadable_answer_is_refused(answers):
    with pytest.raises(InvalidFieldError, match=next(iter(answers))):
        advise(answers)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("others", "question", "values", "urgency"),
    [
        ({}, "faint", [True, "no"], "emergency"),
        ({"fever": True}, "age", ["under_3_months", "adult"], "emergency"),
        ({"hot_and_swollen": True}, "age", ["over_65", "adult"], "doctor_today"),
        ({"hot_and_swollen": True}, "since", ["over_2_days", "under_2_days"], "doctor_today"),
        ({}, "pattern", ["sore", "other"], "doctor_today"),
    ],
)
def test_conflicting_answers_are_an_error_with_the_more_urgent_advice(others, question, values, urgency, order):
    pairs = [*(WELL | others | {question: None}).items(), *((question, value) for value in values[::order])]
    with pytest.raises(InvalidFieldError, match=f"'{question}' has two different answers") as caught:
        advise(pairs)
    assert caught.value.advice.urgency == urgency
