"""What reviewers see and decide. Fields with a default are those that a server of 9a64742 does not send."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from biteai.shared.schemas.advice import ShortText
from biteai.shared.schemas.predictions import HowKnown, Status

ReviewState = Literal["waiting", "approved", "rejected"]
Order = Literal["oldest", "newest", "least_sure"]
SKIN_TONES = range(1, 7)
SkinTone = Annotated[int, Field(ge=SKIN_TONES[0], le=SKIN_TONES[-1], strict=True)]


class Submission(BaseModel):
    id: str
    created_at: datetime
    state: ReviewState
    label: str | None = Field(description="Set by a reviewer, and by nothing else.")
    pattern: str | None = Field(None, description="Set by a reviewer, and by nothing else.")
    skin_tone: SkinTone | None = None
    reviewer: str | None
    reviewed_at: datetime | None
    etag: str | None = Field(None, description="Changes with each review. Send it, as it is, in `If-Match`.")
    suggested_label: str | None
    how_known: HowKnown | None
    consented: bool
    predicted: str = Field(description="The model's top class, or why it refused the photo.")
    confidence: float | None = Field(None, description="The model's probability of `predicted`.")
    predicted_pattern: str | None = None
    pattern_confidence: float | None = None
    disputed: bool = Field(False, description="Whether the donor suggested something other than `predicted`.")
    status: Status
    model_version: str
    region: str | None
    install: str | None
    repeat: bool = Field(description="Whether another kept photo shows the same picture.")
    conflict: bool = Field(False, description="Whether its group's labels or patterns differ, so none is exported.")
    photo_group: str


class SubmissionFilter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: list[ShortText] | None = Field(None, max_length=200, description="May be repeated.")
    state: ReviewState | None = None
    predicted: ShortText | None = None
    label: ShortText | None = None
    pattern: ShortText | None = None
    region: ShortText | None = None
    install: ShortText | None = None
    photo_group: ShortText | None = None
    consented: bool | None = None
    conflict: bool | None = None
    order: Order | None = Field(None, description="By default `oldest`. `least_sure` starts with disputed photos.")
    limit: int = Field(50, ge=1, le=200)
    cursor: str | None = Field(
        None, pattern=r"^([0-9]{1,4}-)?[0-9]{1,18}$", description="`next_cursor` of the page before."
    )


class SubmissionPage(BaseModel):
    items: list[Submission]
    next_cursor: str | None


class Review(BaseModel):
    model_config = ConfigDict(extra="forbid")

    decision: Literal["approve", "reject"]
    label: ShortText | None = Field(None, description="What caused it. Approving needs this, a pattern, or both.")
    pattern: ShortText | None = Field(None, description="What is visible.")
    skin_tone: SkinTone | None = Field(None, description="On Fitzpatrick's scale, from 1 (lightest) to 6.")


class Tally(BaseModel):
    key: str
    predictions: int
    waiting: int
    approved: int
    rejected: int


class Agreement(BaseModel):
    compared: int = Field(description="Approved photos for which both the model and a reviewer gave an answer.")
    agreed: int


class ModelAgreement(BaseModel):
    name: str
    version: str
    label: Agreement = Field(description="The model's top class, or its refusal, against the reviewer's label.")
    confident_label: Agreement = Field(description="The same, where the model named a class outright.")
    pattern: Agreement


class Coverage(BaseModel):
    kind: Literal["label", "pattern", "skin_tone"]
    key: str
    photos: int = Field(description="Approved, donated and free of conflict. Repeats count once.")
    donors: int = Field(description="The installs that they are known to come from.")


class Stats(BaseModel):
    total: Tally
    by_class: list[Tally] = Field(description="By the model's top class.")
    by_label: list[Tally] = Field(description="Approved photos, by the reviewer's label.")
    by_install: list[Tally] = Field(description="The 100 busiest.")
    by_region: list[Tally]
    by_week: list[Tally]
    by_consent: list[Tally] = Field([], description="Kept photos: `donated`, and `kept_without_consent`.")
    agreement: list[ModelAgreement] = Field([], description="For each version with an approved photo, newest first.")
    coverage: list[Coverage] = Field([], description="Every label, pattern and skin tone, scarcest first.")
    conflicts: int = Field(0, description="Repeat groups whose labels or patterns differ.")
