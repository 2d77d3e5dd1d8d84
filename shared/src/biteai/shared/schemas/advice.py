"""The questions, and the advice that their answers lead to."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from biteai.shared.schemas.models import Probability

Urgency = Literal["self_care", "watch", "doctor_today", "emergency"]
URGENCIES: tuple[Urgency, ...] = get_args(Urgency)
HelpLineKind = Literal["ambulance", "nurse", "poison"]
Answers = dict[str, bool | str | None]
Region = Annotated[str, Field(max_length=64, description="ISO 3166 code. An unknown one gets neutral wording.")]
Language = Annotated[
    str, Field(max_length=64, description="`en`, `es` or `pt`. Otherwise `Accept-Language` decides, then English.")
]
ShortText = Annotated[str, Field(max_length=100, pattern=r"^[^\x00-\x1f]*$")]


class Pattern(BaseModel):
    """What is visible in a photo, whatever caused it."""

    id: ShortText
    name: ShortText
    confident: bool
    probabilities: dict[ShortText, Probability] = Field(max_length=100, description="Most likely first.")


class Choice(BaseModel):
    id: str
    text: str
    description: str | None = None


class Question(BaseModel):
    id: str
    type: Literal["boolean", "choice"]
    group: Literal["danger", "setting"]
    text: str
    choices: list[Choice] = []


class Source(BaseModel):
    name: str
    url: str


class HelpLine(BaseModel):
    kind: HelpLineKind
    name: str
    number: str = Field(description="As it is written locally, perhaps with spaces, hyphens or `#`.")
    note: str | None = None


class Clue(BaseModel):
    question: str
    text: str
    fits: bool


class Candidate(BaseModel):
    label: str
    name: str
    looks_like: str | None = None
    first_aid: list[str] = []
    watch_for: list[str] = []
    clues: list[Clue] = Field([], description="Setting answers that fit this candidate, or do not.")


class Advice(BaseModel):
    urgency: Urgency
    reasons: list[str]
    set_by: list[str] = Field(description="The question ids, `photo:CLASS` and `photo:PATTERN` that set the urgency.")
    next_step: str
    steps: list[str] = Field(description="What else to do because of the answers, most urgent first.")
    first_aid: list[str]
    emergency_signs: list[str]
    emergency_number: str | None
    candidates: list[Candidate]
    sources: list[Source]
    disclaimer: str
    next_questions: list[str] = Field(
        [], description="The next screen: yes-or-no signs, or one choice. Empty once the urgency is settled."
    )
    next_heading: str | None = Field(None, description="Stands above a screen of signs. A choice has its own text.")
    help_lines: list[HelpLine] = Field([], description="The country's numbers, the ambulance first.")
    language: str = "en"


class AdviceRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"answers": {"fever": True}, "region": "US", "labels": ["ticks"]}]},
    )

    answers: Answers = {}
    region: Region | None = None
    labels: list[ShortText] = Field([], max_length=100, description="A shortlist.")
    photo_pattern: Pattern | None = Field(None, description="A prediction's whole `pattern`.")
    language: Language | None = None
