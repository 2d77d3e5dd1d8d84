"""The shape of `advice.toml`, and the checks that it passes as it loads."""

import tomllib
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from biteai.shared.errors import SetupError, describe
from biteai.shared.schemas.advice import Choice, Question, Source, Urgency
from biteai.shared.schemas.settings import ClassInfo, PatternInfo

GUIDANCE_FILE = Path(__file__).with_name("advice.toml")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Sourced(Section):
    sources: list[str] = []
    basis: list[str] = []


class SettingQuestion(Section):
    text: str
    answers: dict[str, str]


class Rule(Sourced):
    situation: str
    urgency: Literal["watch", "doctor_today", "emergency"]
    all_yes: list[str] = []
    any_yes: list[str] = []
    photo_may_show: list[str] = []
    photo_most_like: list[str] = []
    photo_pattern: list[str] = []
    reason: str
    steps: list[str] = []


class ClassGuide(Sourced):
    name: str
    phrase: str
    summary: str
    serious: bool = False
    never_confident: bool = False
    least_confidence: float = Field(0, ge=0, le=1)
    looks_like: str | None = None
    first_aid: list[str] = []
    watch_for: list[str] = []
    fits: dict[str, list[str]] = {}
    does_not_fit: dict[str, list[str]] = {}


class PatternGuide(Section):
    name: str
    description: str
    summary: str
    unsure_summary: str


class Anywhere(Section):
    emergency_number: str
    tick_removal: str


class RegionGuide(Sourced):
    codes: list[str] = []
    emergency_number: str | None = None
    tick_removal: str | None = None
    extra_first_aid: dict[str, list[str]] = {}


class Guidance(Sourced):
    disclaimer: str
    skin_tone_note: str
    uncertain_summary: str
    causes_summary: str
    unanswered_reason: str
    all_clear_reason: str
    first_aid: list[str]
    emergency_signs: list[str]
    next_step: dict[Urgency, str]
    refusals: dict[str, str]
    official_sources: dict[str, Source]
    danger_questions: dict[str, str]
    setting_questions: dict[str, SettingQuestion]
    rules: list[Rule]
    classes: dict[str, ClassGuide]
    patterns: dict[str, PatternGuide]
    anywhere: Anywhere
    regions: list[RegionGuide]

    @cached_property
    def questions(self) -> dict[str, Question]:
        questions = [
            Question(id=key, type="boolean", group="danger", text=text) for key, text in self.danger_questions.items()
        ]
        for key, question in self.setting_questions.items():
            if set(question.answers) == {"yes", "no"}:
                questions.append(Question(id=key, type="boolean", group="setting", text=question.text))
            else:
                choices = [Choice(id=answer, text=text) for answer, text in question.answers.items()]
                questions.append(Question(id=key, type="choice", group="setting", text=question.text, choices=choices))
        return {question.id: question for question in questions}

    def guide(self, label: str) -> ClassGuide:
        """A class that the file does not know is named by its label."""
        if known := self.classes.get(label):
            return known
        words = label.replace("_", " ")
        return ClassGuide(name=words.capitalize(), phrase=words, summary=f"Probably {words}.")

    def class_info(self, label: str) -> ClassInfo:
        guide = self.guide(label)
        return ClassInfo(id=label, name=guide.name, phrase=guide.phrase, summary=guide.summary)

    def pattern_info(self, pattern: str) -> PatternInfo:
        """A pattern that the file does not know is named by its id."""
        if known := self.patterns.get(pattern):
            return PatternInfo(id=pattern, **known.model_dump())
        words = pattern.replace("_", " ")
        name = words.capitalize()
        return PatternInfo(
            id=pattern, name=name, description="", summary=f"{name}.", unsure_summary=f"Perhaps {words}."
        )

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        _require(["emergency", "doctor_today", "watch", "self_care"], self.next_step, "next_step lacks")
        _require(["not_skin", "tiny", "blank", "blurred", "no_colour"], self.refusals, "refusals lacks")
        sections: list[Sourced] = [self, *self.rules, *self.classes.values(), *self.regions]
        for section in sections:
            _require(section.sources, self.official_sources, "unknown source")
        for rule in self.rules:
            _require(rule.all_yes + rule.any_yes, self.danger_questions, f"{rule.situation}: unknown question")
            _require(rule.photo_may_show + rule.photo_most_like, self.classes, f"{rule.situation}: unknown class")
            if not (rule.all_yes or rule.any_yes or rule.photo_may_show or rule.photo_most_like or rule.photo_pattern):
                raise ValueError(f"{rule.situation}: the rule has no condition")
        _require(self.danger_questions, self._questions_that_act_alone(), "no rule acts on a lone yes to")
        for label, guide in self.classes.items():
            for question, answers in (*guide.fits.items(), *guide.does_not_fit.items()):
                _require([question], self.setting_questions, f"{label}: unknown question")
                _require(answers, self.setting_questions[question].answers, f"{label}: unknown answer")
        for region in self.regions:
            _require(region.extra_first_aid, self.classes, "extra_first_aid: unknown class")
        return self

    def _questions_that_act_alone(self) -> set[str]:
        rules = [rule for rule in self.rules if not (rule.photo_may_show or rule.photo_most_like)]
        lone = {rule.all_yes[0] for rule in rules if len(rule.all_yes) == 1 and not rule.any_yes}
        return lone.union(*(rule.any_yes for rule in rules if not rule.all_yes))


def _require(names: Iterable[str], known: Iterable[str], complaint: str) -> None:
    if missing := sorted(set(names) - set(known)):
        raise ValueError(f"{complaint} {', '.join(missing)}")


@cache
def load_guidance(path: Path = GUIDANCE_FILE) -> Guidance:
    try:
        return Guidance.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise SetupError(f"{path} has a mistake: {describe(error)}.") from error
