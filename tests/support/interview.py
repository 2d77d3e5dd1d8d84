"""Plays the interview as a person who answers only what is asked."""

from typing import NamedTuple

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advise
from biteai.shared.schemas.advice import Advice


class Interview(NamedTuple):
    advice: Advice
    answers: dict
    screens: list[list[str]]

    @property
    def asked(self):
        return [key for screen in self.screens for key in screen]


def whole_person(person=(), photo_pattern=None):
    """An answer to everything: unless `person` differs, an adult, bitten today, with no danger sign, who accepts the
    photo's pattern, and who cannot name one if the photo has none."""
    questions = load_guidance().questions.values()
    no_danger = {question.id: False for question in questions if question.group == "danger"}
    pattern = photo_pattern.id if photo_pattern else "unsure"
    return no_danger | {"age": "adult", "since": "under_2_days", "pattern": pattern} | dict(person)


def play_interview(person=(), labels=(), photo_pattern=None, region=None):
    """For a prediction: `play_interview(labels=prediction.shortlist, photo_pattern=prediction.pattern)`."""
    knows, answers, screens = whole_person(person, photo_pattern), {}, []
    while (advice := advise(answers, region, labels, photo_pattern)).next_questions:
        assert answers.keys().isdisjoint(advice.next_questions), "a question was asked twice"
        screens.append(advice.next_questions)
        answers |= {key: knows[key] for key in advice.next_questions}
    return Interview(advice, answers, screens)
