import shutil

import pytest

from biteai.shared.advice.generate.review_page import REVIEW_PAGE, review_page
from biteai.shared.advice.guidance import DATA, load_guidance, read_rulebook
from biteai.shared.errors import SetupError
from tests.support.processes import ROOT


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("rules", 'all = ["weakness"]', 'all = ["weaknes"]', "unknown fact weaknes"),
        ("rules", 'all = ["weakness"]', 'all = ["weakness=no"]', "unknown fact weakness=no"),
        ("rules", '"age=child"]', '"age=teenager"]', "unknown fact age=teenager"),
        ("rules", 'all = ["weakness"]', "", "Tick paralysis: the rule has no condition"),
        ("rules", 'all = ["weakness"]', 'all = ["faint"]', "no rule acts on weakness"),
        ("rules", 'all = ["weakness"]', 'all = ["weakness", "fever"]', "lone yes to weakness"),
        ("rules", 'urgency = "emergency"', 'urgency = "urgent"', "urgency"),
        ("rules", 'sources = ["lyme"]', 'sources = ["a_blog"]', "unknown source a_blog"),
        ("rules", '"lie_flat"', '"lie_down"', "unknown step lie_down"),
        ("photo_rules", '"ticks"', '"tics"', "unknown class tics"),
        ("photo_rules", "{ classes =", '{ patterns = ["sore"], classes =', "either patterns"),
        ("questions", '"stroke_signs", ', "", "no screen asks stroke_signs"),
        ("questions", '["age"]', '["age", "pets"]', "screen of its own"),
        ("steps", '["injector_to_hand"]', '["injector"]', "unknown step injector"),
        ("classes", '"place=indoors"', '"place=inside"', "unknown answer place=inside"),
        ("regions", 'kind = "ambulance"', 'kind = "poison"', "must be the ambulance"),
        ("texts", "[next_step]", "[next_step", "texts.toml is not valid TOML"),
    ],
)
def test_a_mistake_in_the_data_is_caught(tmp_path, file, old, new, complaint):
    edited = shutil.copytree(DATA, tmp_path / "data") / f"{file}.toml"
    edited.write_text(edited.read_text().replace(old, new, 1))
    with pytest.raises(SetupError, match=complaint):
        read_rulebook(edited.parent)


def test_the_clinicians_page_is_current():
    stale = (ROOT / REVIEW_PAGE).read_text() != review_page(load_guidance())
    assert not stale, "Run: python -m biteai.shared.advice.generate"


def test_the_clinicians_page_has_every_rule_step_and_source():
    book = load_guidance()
    page, rules = review_page(book), [*book.rules, *book.photo_rules]
    wanted = [
        *(rule.reason for rule in rules),
        *(book.questions[key].text for key in book.interview),
        *(step.text.partition("{")[0] for step in book.steps.values()),
        *(source.url for source in book.official_sources.values()),
        *(basis.split()[-1] for rule in rules for basis in rule.basis),
    ]
    assert [words for words in wanted if words not in page] == []
    assert all(rule.sources or rule.basis for rule in rules)
