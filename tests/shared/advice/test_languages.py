import re

import pytest

from biteai.shared.advice.generate.catalogues import read_catalogue, sentences_in_use
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import LANGUAGES, choose_language
from biteai.shared.advice.rules import advise
from biteai.shared.inference.verdict import Outputs, judge, summarize
from biteai.shared.schemas.models import ModelSpec
from tests.support.advice_cases import requests
from tests.support.processes import ROOT

TRANSLATED = LANGUAGES[1:]
IN_USE = sentences_in_use(ROOT)


def strings(value):
    if isinstance(value, dict | list):
        return {text for item in (value.values() if isinstance(value, dict) else value) for text in strings(item)}
    return {value} if isinstance(value, str) else set()


@pytest.mark.parametrize("domain", IN_USE)
@pytest.mark.parametrize("language", TRANSLATED)
def test_no_translation_is_missing_or_stale(language, domain):
    messages = [message for message in read_catalogue(language, domain) if message.id]
    missing = set(IN_USE[domain]) - {message.id for message in messages if message.string and not message.fuzzy}
    stale = {message.id for message in messages} - set(IN_USE[domain])
    assert (missing, stale) == (set(), set()), "Run `python -m biteai.shared.advice.generate`, then translate."


@pytest.mark.parametrize("domain", IN_USE)
@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translation_keeps_every_placeholder_and_figure(language, domain):
    def kept(text):
        return sorted(re.findall(r"\{\w+\}|\d+", text.replace("10 pm", "22")))

    messages = [message for message in read_catalogue(language, domain) if message.id]
    assert [message.id for message in messages if kept(message.id) != kept(message.string)] == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_language_changes_every_sentence_and_no_decision(language):
    for asked in requests(150):
        labels = [label for label in asked.labels if label in load_guidance().classes]
        english, other = (
            advise(asked.answers, asked.region, labels, asked.photo_pattern, to) for to in ("en", language)
        )
        decided = {"urgency", "set_by", "next_questions", "emergency_number"}
        assert english.model_dump(include=decided) == other.model_dump(include=decided)
        same = strings(english.model_dump()) & strings(other.model_dump())
        assert [text for text in same if re.search(r"[A-Za-z] ", text)] == []


@pytest.mark.parametrize(("language", "words"), [("es", "por un modelo"), ("pt", "por um modelo")])
def test_the_disclaimer_says_that_a_model_translated_it(language, words):
    assert words in advise(language=language).disclaimer
    assert advise().disclaimer == "This is not a diagnosis."


def test_the_summary_and_the_patterns_name_are_translated():
    spec = {"name": "m", "version": "1", "threshold": 1, "preprocessing": {"size": (8, 8)}}
    model = ModelSpec(**spec, classes=["fleas", "bees"], pattern_head={"patterns": ["spots", "bump"]})
    verdict = judge(Outputs([1, 0], pattern_logits=[1, 0]), model, language="pt")
    assert verdict.pattern.name == "Um grupo de pequenos pontos"
    assert summarize(verdict, "pt").startswith("Talvez um grupo")
    assert summarize(verdict, "pt").endswith("picadas de pulga ou uma ferroada de abelha.")


@pytest.mark.parametrize(
    ("wishes", "chosen"),
    [
        ((None, None), "en"),
        (("ES",), "es"),
        (("pt_BR.UTF-8",), "pt"),
        (("en", "es"), "en"),
        (("fr", "es-419"), "es"),
        (("", "fr-CH, fr;q=0.9, pt;q=0.5, es;q=0.8, *;q=0.1"), "es"),
        (("en-US,en;q=0.9,es;q=0.8",), "en"),
        (("pt, es",), "pt"),
        (("es;q=0",), "en"),
        (("est, ../es, es;q=high, ;;;",), "en"),
    ],
)
def test_the_first_wish_that_can_be_met_is_chosen(wishes, chosen):
    assert choose_language(*wishes) == chosen
