"""Seeded people and photos for the advice. Run as a module, it prints cases for the browser's evaluator to match."""

import json
import random
import sys

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import LANGUAGES
from biteai.shared.advice.rules import advise
from biteai.shared.schemas.advice import AdviceRequest, Pattern
from tests.support.interview import play_interview, whole_person

BOOK = load_guidance()
DANGER = [key for key, question in BOOK.questions.items() if question.group == "danger"]
CHOICES = {key: question.answers for key, question in BOOK.questions.items() if question.group == "setting"}
REGIONS = [None, None, "", "nowhere", "KZ", "US", "AU", "AU", " au-nsw ", "AUS", "uk", "NL", "CA"]


def photo_of(pattern, **others):
    probabilities = {pattern: 1 - sum(others.values()), **others}
    return Pattern(id=pattern, name=pattern, confident=not others, probabilities=probabilities)


def random_setting(chance):
    """The region and the photo, as keywords of `advise`."""
    first, *others = chance.sample([*BOOK.patterns, "weals"], 3)
    first = chance.choice([first, "bump", "spots"])
    shares = {other: chance.choice([0, 0.05, 0.1, 0.2, 0.25]) for other in others if other != first}
    return {
        "region": chance.choice([*REGIONS, *chance.sample(list(BOOK.regions), 4)]),
        "labels": chance.choices([*BOOK.classes, "sand_flies", "constructor"], k=chance.randrange(5)),
        "photo_pattern": chance.choice([None, photo_of(first, **shares)]),
    }


def random_person(chance):
    """An answer to everything. Half the people are built around one rule, so that rare pairs of signs occur."""
    person = whole_person({key: chance.choice(answers) for key, answers in CHOICES.items()})
    person["pattern"] = chance.choice([person["pattern"], "bump", "spots"])
    person |= dict.fromkeys(chance.sample(list(person), chance.choice([0, 0, 1, 3])), "unsure")
    person |= dict.fromkeys(chance.sample(DANGER, chance.choice([0, 0, 0, 1, 1, 2])), True)
    if chance.random() < 0.5:
        rule = chance.choice(BOOK.rules)
        for fact in rule.all + chance.sample(rule.any, min(1, len(rule.any))):
            key, _, choice = fact.partition("=")
            person |= {} if key == "region" else {key: choice or True}
    return person


def requests(count, seed=0):
    """Each step of an interview, then the same person's answers with gaps, and whole."""
    chance, made = random.Random(seed), []
    while len(made) < count:
        person, setting = random_person(chance), random_setting(chance)
        asked = play_interview(person, **setting).screens
        steps = [[key for screen in asked[:length] for key in screen] for length in range(1, len(asked) + 1)]
        gaps = chance.sample(list(person), chance.randrange(len(person)))
        made += [
            AdviceRequest(answers={key: person[key] for key in keys}, **setting) for keys in (*steps, gaps, person)
        ]
    return made


if __name__ == "__main__":
    cases = []
    for index, request in enumerate(requests(5000)):
        language = LANGUAGES[index % len(LANGUAGES)]
        advice = advise(request.answers, request.region, request.labels, request.photo_pattern, language)
        cases.append({"language": language, "request": request.model_dump(), "advice": advice.model_dump()})
    rulebooks = {language: load_guidance(language).model_dump() for language in LANGUAGES}
    sys.stdout.write(json.dumps({"rulebooks": rulebooks, "cases": cases}))
