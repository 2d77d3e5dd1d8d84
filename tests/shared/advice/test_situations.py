"""Each situation that the sources describe, played by a person who answers only what is asked."""

import pytest

from biteai.shared.advice.rules import advise
from tests.support.advice_cases import photo_of
from tests.support.interview import play_interview

# What the person would say beyond "an adult with one bump, bitten today, and no to the rest"; then words to be told.
EMERGENCY = {
    "anaphylaxis: breathing or hoarseness": ("trouble_breathing", "adrenaline", "5 minutes", "Lie flat"),
    "anaphylaxis: swollen lips": ("face_or_throat_swelling", "adrenaline", "left side", "small child flat"),
    "anaphylaxis: faint or floppy": ("faint", "recovery position", "CPR"),
    "anaphylaxis: distant hives or vomiting": ("whole_body_signs", "adrenaline"),
    "drooping face, weak arm, slurred speech": ("stroke_signs", "stroke"),
    "meningitis or sepsis": ("meningitis_signs", "Do not wait for a rash"),
    "sting in the mouth": ("near_eye_or_in_mouth in_mouth", "airway"),
    "sting perhaps in the mouth": ("near_eye_or_in_mouth in_mouth=unsure", "airway"),
    "eye socket: changed sight": ("near_eye_or_in_mouth eye_signs", "behind the eye"),
    "eye socket: fever": ("near_eye_or_in_mouth fever", "behind the eye"),
    "spreading infection: fever": ("hot_and_swollen fever", "infection"),
    "spreading infection: confusion": ("hot_and_swollen faint", "life-threatening"),
    "deep infection: pain": ("severe_pain", "dangerous infection"),
    "deep infection: blotches": ("dark_blotches pattern=sore", "deep infection"),
    "fever with a spreading spotted rash": ("fever spreading pattern=spots", "spotted fever"),
    "tick paralysis": ("weakness age=child", "in the hair"),
    "widow spider": ("severe_pain pattern=clear", "Do not tie"),
    "severe dengue: vomiting or bleeding": ("travel whole_body_signs", "no aspirin or ibuprofen"),
    "severe dengue: belly pain": ("travel severe_pain", "no aspirin or ibuprofen"),
    "funnel-web": ("funnel_web region=AU", "Call 000", "splint", "On the trunk", "no tourniquet", "still"),
    "scorpion, a child": ("many_stings scorpion_sting age=child", "children"),
    "fever under 3 months": ("fever age=under_3_months", "emergency department"),
    "fever with weak immunity": ("fever weak_immunity", "emergency department"),
    "very weak immunity: pus": ("weak_immunity very_weak_immunity pus", "emergency department"),
    "very weak immunity: swelling": ("weak_immunity very_weak_immunity hot_and_swollen", "emergency department"),
    "very weak immunity: a sore": ("weak_immunity very_weak_immunity pattern=sore", "emergency department"),
    "red streak with fever": ("red_streak fever", "line running"),
}
DOCTOR_TODAY = {
    "near an eye": ("near_eye_or_in_mouth", "eye"),
    "hot and swollen after 48 hours": ("hot_and_swollen since=over_2_days", "infected"),
    "hot and swollen after an unknown time": ("hot_and_swollen since=unsure", "unknown time"),
    "hot and swollen early, with pus": ("hot_and_swollen pus", "Pus"),
    "hot and swollen early, and spreading fast": ("hot_and_swollen spreading", "growing"),
    "growing pain, glands, or no better": ("not_healing", "glands"),
    "fever": ("fever", "infection"),
    "fever after travel": ("fever travel", "straight away", "no aspirin or ibuprofen", "where you travelled"),
    "a red streak in someone already unwell": ("unwell red_streak", "straight away"),
    "headache after mosquitos": ("unwell", "headache"),
    "fever after a tick": ("tick_seen fever", "Do not wait for a rash"),
    "aches after a tick": ("tick_seen unwell", "about the tick"),
    "a patch days after a tick": ("tick_seen pattern=patch since=over_2_days", "Lyme"),
    "more than five stings": ("many_stings", "poison line"),
    "scorpion, an adult": ("many_stings scorpion_sting", "at once"),
    "tick attached long: US": ("tick_seen tick_attached_long region=US", "72 hours"),
    "tick attached long: Canada": ("tick_seen tick_attached_long region=CA", "72 hours"),
    "tick attached a day: Netherlands": ("pattern=bug tick_attached_long region=NL", "72 hours"),
    "tick attached long: no country given": ("tick_seen tick_attached_long", "In some places"),
    "any bite under 3 months": ("age=under_3_months", "temperature"),
    "infection under 1 year": ("age=under_1 pus", "not a pharmacist"),
    "early swelling: a baby": ("hot_and_swollen age=under_1", "without waiting"),
    "early swelling: a child": ("hot_and_swollen age=child", "without waiting"),
    "early swelling: elderly": ("hot_and_swollen age=over_65", "without waiting"),
    "early swelling: weak immunity": ("hot_and_swollen weak_immunity", "without waiting"),
    "a diabetic foot": ("weak_immunity diabetic_foot", "straight away"),
    "earlier whole-body reaction": ("earlier_allergic_reaction", "auto-injector"),
    "lasting sore after travel": ("travel not_healing", "not healing"),
    "a ring that grows": ("pattern=patch spreading since=over_2_days", "with or without a bullseye"),
    "a small Lyme rash that looks like a bump": ("spreading", "Lyme"),
    "a patch of 10 cm": ("pattern=patch large_patch", "however recent"),
    "a swelling of 10 cm called a bump": ("hot_and_swollen large_patch", "10 cm"),
    "red streak": ("red_streak", "straight away"),
    "open sore or dark centre": ("pattern=sore", "Do not squeeze"),
    "a tick that cannot be removed": ("pattern=bug tick_stuck region=GB", "take it off"),
    "shingles": ("pattern=spots painful_band", "3 days"),
    "shingles seen as a patch": ("pattern=patch painful_band", "shingles"),
}
WATCH = {
    "a first-day sting": ("hot_and_swollen pattern=patch", "first two days"),
    "redness on the day of a tick bite": ("tick_seen pattern=patch", "If it grows"),
    "a patch that is not growing": ("pattern=patch since=over_2_days", "Draw around"),
    "tick attached long: UK": ("tick_seen tick_attached_long region=GB", "30 days"),
    "tick attached long: Germany": ("tick_seen tick_attached_long region=DE", "30 days"),
    "tick still attached": ("pattern=bug region=US", "tweezers", "Note the date", "30 days"),
    "tick still attached: Australia": ("pattern=bug region=AU", "do not pull", "Freeze it"),
    "pregnant, and well after travel": ("travel", "Zika", "even if you feel well"),
    "weak immunity, and well": ("weak_immunity very_weak_immunity", "every day"),
    "scabies": ("pattern=spots night_itch", "pharmacist", "under 2", "Everyone at home"),
    "mole or growth": ("pattern=other", "Book an appointment", "4 weeks"),
    "no mark": ("pattern=clear", "does not rule out"),
    "not sure of an emergency sign": ("stroke_signs=unsure region=GB", "ring a nurse advice line or 999"),
    "not sure whether it grows": ("spreading=unsure", "cannot be ruled out"),
    "not sure what it looks like": ("pattern=unsure", "what the skin looks like"),
}
SELF_CARE = {
    "a bump or a small blister": ("", "cold pack", "10 to 20 minutes", "blister whole", "baking soda", "ten days"),
    "spots, in pregnancy": ("pattern=spots", "before any medicine in pregnancy", "hydrocortisone"),
    "under 1 year": ("age=under_1", "no antihistamine tablets"),
    "under 16": ("age=child", "no aspirin under 16"),
    "elderly": ("age=over_65", "at home"),
}
TIERS = {"emergency": EMERGENCY, "doctor_today": DOCTOR_TODAY, "watch": WATCH, "self_care": SELF_CARE}


def play(facts, **photo):
    person = {"pattern": "bump"} | {key: value or True for key, _, value in (f.partition("=") for f in facts.split())}
    region = person.pop("region", None)
    return play_interview(person, region=region, **photo)


def told(advice):
    return " ".join([advice.next_step, *advice.reasons, *advice.steps, *advice.first_aid])


@pytest.mark.parametrize(
    ("urgency", "facts", "words"),
    [
        pytest.param(urgency, facts, words, id=name)
        for urgency, cases in TIERS.items()
        for name, (facts, *words) in cases.items()
    ],
)
def test_each_situation_reaches_its_tier(urgency, facts, words):
    advice = play(facts).advice
    assert advice.urgency == urgency
    assert [word for word in words if word not in told(advice)] == []


@pytest.mark.parametrize(
    ("label", "clue", "words"),
    [
        ("ants", {"feeling": "pain_at_once"}, "unopened"),
        ("bed_bugs", {"overnight": True}, "mattress seams"),
        ("bees", {"feeling": "pain_at_once"}, "rings"),
        ("chiggers", {"body_part": "waist_or_folds"}, "black scab"),
        ("fleas", {"pets": True}, "pet and the home"),
        ("mosquitos", {"place": "outdoors"}, "fever or headache"),
        ("spiders", {"feeling": "pain_at_once"}, "turn out to be infections"),
        ("ticks", {"feeling": "nothing"}, "growing rash"),
    ],
)
def test_each_bug_has_its_clues_and_its_care(label, clue, words):
    photo = {"labels": [label], "photo_pattern": photo_of("bump")}
    advice = advise(play("", **photo).answers | clue, **photo)
    assert advice.urgency in ("self_care", "watch")
    assert [(found.question, found.fits) for found in advice.candidates[0].clues] == [(*clue, True)]
    assert words in advice.candidates[0].model_dump_json()


@pytest.mark.parametrize("facts", ["", "pattern=patch hot_and_swollen", "hot_and_swollen"])
@pytest.mark.parametrize("seen", ["bump", "spots", "patch", "sore", "other"])
def test_an_ordinary_bite_or_first_day_sting_never_needs_a_doctor_whatever_the_photo(facts, seen):
    advice = play(facts, labels=["ticks", "other_skin"], photo_pattern=photo_of(seen)).advice
    assert advice.urgency == "watch"


@pytest.mark.parametrize("region", ["GB", "DE", "BR", "KZ"])
def test_a_preventive_antibiotic_is_not_raised_where_it_is_not_offered(region):
    assert "tick_attached_long" not in play(f"tick_seen region={region}").asked
    assert "72 hours" not in advise({"tick_attached_long": True}, region).model_dump_json()
