"""The shape of the files in `data/`, which explain each field. `GET /v1/advice/rules` publishes the same object."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt, ValidationInfo, model_validator

from biteai.shared.schemas.advice import Choice, HelpLineKind, Question, Urgency
from biteai.shared.schemas.models import Probability
from biteai.shared.schemas.settings import ClassInfo, PatternInfo


def _translate(text: str, info: ValidationInfo) -> str:
    return str(info.context(text)) if info.context else text


# Words that a person can be shown. They are translated as they load, and collected for the catalogues the same way.
Text = Annotated[str, AfterValidator(_translate)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Sourced(Section):
    sources: list[str] = []
    basis: list[str] = Field([], exclude=True)


class ChoiceGuide(Choice, Section):
    text: Text
    description: Text | None = None


class QuestionGuide(Question, Section):
    group: Literal["danger", "setting"] = "danger"
    text: Text
    choices: list[ChoiceGuide] = []  # type: ignore[assignment]
    clues: dict[str, Text] = {}
    ask_if: list[str] = []
    ask: Literal["if_it_matters", "alongside", "always"] = "if_it_matters"
    implies: str | None = None
    if_open: str | None = None

    @cached_property
    def answers(self) -> list[str]:
        return [choice.id for choice in self.choices] or ["yes", "no"]


class Screen(Section):
    heading: Text | None = None
    questions: list[str]


class Outcome(Sourced):
    situation: str
    urgency: Literal["watch", "doctor_today", "emergency"]
    reason: Text
    next_step: Text | None = None
    steps: list[str] = []


class Rule(Outcome):
    all: list[str] = []
    any: list[str] = []

    @model_validator(mode="after")
    def _needs_a_condition(self) -> Self:
        if not (self.all or self.any):
            raise ValueError(f"{self.situation}: the rule has no condition")
        return self


class PhotoCondition(Section):
    patterns: list[str] = []
    least_probability: Probability | None = None
    classes: list[str] = []
    within_first: PositiveInt | None = None
    pattern_read: bool | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        of_patterns = self.patterns and not self.classes and self.within_first is None
        of_classes = self.classes and not self.patterns and self.least_probability is None
        if not (of_patterns or of_classes):
            raise ValueError("give either patterns (and least_probability) or classes (and within_first)")
        return self


class PhotoRule(Outcome):
    photo: PhotoCondition


class Step(Sourced):
    text: Text
    when: list[str] = []
    unless: list[str] = []
    replaces: list[str] = []


class ClassGuide(Sourced):
    name: Text
    phrase: Text
    summary: Text
    serious: bool = False
    never_confident: bool = False
    least_confidence: Probability = 0
    looks_like: Text | None = None
    first_aid: list[Text] = []
    local_first_aid: dict[str, list[Text]] = {}
    watch_for: list[Text] = []
    fits: list[str] = []
    does_not_fit: list[str] = []


class PatternGuide(Section):
    name: Text
    description: Text
    summary: Text
    unsure_summary: Text


class PhoneLine(Section):
    kind: HelpLineKind
    number: str
    note: Text | None = None


class RegionGuide(Section):
    aliases: list[str] = []
    lines: list[PhoneLine] = Field(min_length=1)
    basis: list[str] = Field([], exclude=True)

    @model_validator(mode="after")
    def _starts_with_the_ambulance(self) -> Self:
        if self.lines[0].kind != "ambulance":
            raise ValueError("the first line must be the ambulance")
        return self


class OfficialSource(Section):
    name: Text
    url: str


class Rulebook(Sourced):
    """Every question, rule and sentence of the advice, in one language."""

    format: Literal[1] = Field(1, description="Goes up when an older evaluator would misread the rules.")
    language: str
    screens: list[Screen]
    questions: dict[str, QuestionGuide]
    rules: list[Rule]
    photo_rules: list[PhotoRule]
    steps: dict[str, Step]
    general_steps: list[str]
    first_aid: list[str]
    emergency_signs: list[str]
    classes: dict[str, ClassGuide]
    patterns: dict[str, PatternGuide]
    regions: dict[str, RegionGuide]
    official_sources: dict[str, OfficialSource]
    next_step: dict[Urgency, Text]
    help_line_names: dict[HelpLineKind, Text]
    refusals: dict[str, Text]
    disclaimer: Text
    translation_note: Text
    skin_tone_note: Text
    uncertain_summary: Text
    causes_summary: Text
    or_word: Text
    unanswered_reason: Text
    undescribed_reason: Text
    all_clear_reason: Text
    any_emergency_number: Text

    @model_validator(mode="before")
    @classmethod
    def _spell_out_questions(cls, data: dict[str, Any]) -> dict[str, Any]:
        """The file leaves out what follows from the rest: a question's id and type, and the patterns as choices."""
        questions = {}
        for key, question in data.get("questions", {}).items():
            choices = [{"id": answer, "text": text} for answer, text in question.get("choices", {}).items()]
            if key == "pattern":
                choices = [
                    {"id": answer, "text": pattern.get("name"), "description": pattern.get("description")}
                    for answer, pattern in data.get("patterns", {}).items()
                ]
            questions[key] = question | {"id": key, "type": "choice" if choices else "boolean", "choices": choices}
        return data | {"questions": questions}

    @cached_property
    def interview(self) -> dict[str, None]:
        """The questions that are on a screen, as an ordered set."""
        return dict.fromkeys(key for screen in self.screens for key in screen.questions)

    @cached_property
    def clue_texts(self) -> dict[str, str]:
        return {
            f"{key}={answer}": text
            for key, question in self.questions.items()
            for answer, text in (question.clues or {choice.id: choice.text for choice in question.choices}).items()
        }

    @cached_property
    def country_aliases(self) -> dict[str, str]:
        return {alias: code for code, region in self.regions.items() for alias in region.aliases}

    def guide(self, label: str) -> ClassGuide:
        """A class that the files do not know is named by its label."""
        if known := self.classes.get(label):
            return known
        words = label.replace("_", " ")
        return ClassGuide(name=words[:1].upper() + words[1:], phrase=words, summary=f"Probably {words}.")

    def class_info(self, label: str) -> ClassInfo:
        guide = self.guide(label)
        return ClassInfo(id=label, name=guide.name, phrase=guide.phrase, summary=guide.summary)

    def pattern_info(self, pattern: str) -> PatternInfo:
        """A pattern that the files do not know is named by its id."""
        if known := self.patterns.get(pattern):
            return PatternInfo(id=pattern, **known.model_dump())
        words = pattern.replace("_", " ")
        name = words.capitalize()
        return PatternInfo(
            id=pattern, name=name, description="", summary=f"{name}.", unsure_summary=f"Perhaps {words}."
        )
