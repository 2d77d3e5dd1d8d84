"""What reviewers see and decide."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from biteai.shared.schemas.advice import ShortText
from biteai.shared.schemas.predictions import HowKnown, Status

ReviewState = Literal["waiting", "approved", "rejected"]


class Submission(BaseModel):
    id: str
    created_at: datetime
    state: ReviewState
    label: str | None = Field(description="Set by a reviewer, and by nothing else.")
    reviewer: str | None
    reviewed_at: datetime | None
    suggested_label: str | None
    how_known: HowKnown | None
    consented: bool
    predicted: str = Field(description="The model's top class, or why it refused the photo.")
    status: Status
    model_version: str
    region: str | None
    install: str | None
    repeat: bool = Field(description="Whether another kept photo shows the same picture.")
    photo_group: str


class SubmissionFilter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    state: ReviewState | None = None
    predicted: ShortText | None = None
    label: ShortText | None = None
    region: ShortText | None = None
    install: ShortText | None = None
    photo_group: ShortText | None = None
    limit: int = Field(50, ge=1, le=200)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}$", description="`next_cursor` of the page before.")


class SubmissionPage(BaseModel):
    items: list[Submission]
    next_cursor: str | None


class Review(BaseModel):
    model_config = ConfigDict(extra="forbid")

    decision: Literal["approve", "reject"]
    label: ShortText | None = Field(None, description="Needed to approve.")


class Tally(BaseModel):
    key: str
    predictions: int
    waiting: int
    approved: int
    rejected: int


class Stats(BaseModel):
    total: Tally
    by_class: list[Tally] = Field(description="By the model's top class.")
    by_label: list[Tally] = Field(description="Approved photos, by the reviewer's label.")
    by_install: list[Tally] = Field(description="The 100 busiest.")
    by_region: list[Tally]
    by_week: list[Tally]
