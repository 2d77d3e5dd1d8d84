"""What goes over the wire."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from biteai.shared.bundle import ModelFile, ModelSpec, Probability
from biteai.shared.quality import QualityLimits

Status = Literal["confident", "uncertain", "not_skin", "poor_quality"]
Urgency = Literal["self_care", "watch", "doctor_today", "emergency"]
Answers = dict[str, bool | str | None]
Region = Annotated[str, Field(max_length=64, description="ISO 3166 code. An unknown one gets neutral wording.")]
ShortText = Annotated[str, Field(max_length=100, pattern=r"^[^\x00-\x1f]*$")]
KeepUploads = Literal["consented", "all", "none"]
HowKnown = Literal["saw_it", "clinician", "guess"]
ReviewState = Literal["waiting", "approved", "rejected"]
NotStoredReason = Literal["no_consent", "disabled", "not_sent", "database_unavailable", "photo_store_unavailable"]


class Source(BaseModel):
    name: str
    url: str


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
    set_by: list[str] = Field(description="The question ids, and `photo:CLASS` findings, that set the urgency.")
    next_step: str
    steps: list[str] = Field(description="What else to do because of the answers, most urgent first.")
    first_aid: list[str]
    emergency_signs: list[str]
    emergency_number: str | None
    candidates: list[Candidate]
    sources: list[Source]
    disclaimer: str


class AdviceRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"answers": {"fever": True}, "region": "US", "labels": ["ticks"]}]},
    )

    answers: Answers = {}
    region: Region | None = None
    labels: list[ShortText] = Field([], max_length=100, description="A shortlist.")


class PredictionOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(None, description="A model from `/v1/settings`; by default its `default_model`.")
    min_confidence: Probability = Field(0, description="Raises the threshold for `confident`; never lowers it.")
    attention: bool = Field(False, description="Return the map of where the model looked.")
    skip_gate: bool = Field(False, description="Classify even if the photo does not seem to show skin.")
    answers: Answers = Field({}, description="A JSON object from question ids to answers.")
    region: Region | None = None
    contribute: bool = Field(False, description="Let the service keep the photo, to be reviewed and trained on.")
    suggested_label: ShortText | None = Field(None, description="What the contributor thinks it is.")
    how_known: HowKnown | None = Field(None, description="How the contributor knows.")


class ModelUsed(BaseModel):
    name: str
    version: str
    runtime: Literal["onnx", "torchscript"]


class Prediction(BaseModel):
    id: str
    status: Status
    summary: str
    caveat: str
    label: str | None = Field(None, description="Set only when `status` is `confident`.")
    shortlist: list[str] = Field([], description="Most likely first. Empty when the photo was refused.")
    probabilities: dict[str, float] = {}
    attention: list[list[float]] | None = Field(None, description="Rows of weights that together sum to 1.")
    model: ModelUsed
    advice: Advice
    stored: bool = Field(False, description="Whether the photo was kept, durably.")
    not_stored_reason: NotStoredReason | None = "no_consent"
    delete_token: str | None = Field(None, description="Erases this prediction and its photo. Shown only here.")


class Problem(BaseModel):
    """An error, as RFC 9457 problem details."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    advice: Advice | None = None


class Choice(BaseModel):
    id: str
    text: str


class Question(BaseModel):
    id: str
    type: Literal["boolean", "choice"]
    group: Literal["danger", "setting"]
    text: str
    choices: list[Choice] = []


class ClassInfo(BaseModel):
    id: str
    name: str
    phrase: str
    summary: str


class ServedFile(ModelFile):
    url: str


class ServedModel(ModelSpec):
    files: list[ServedFile]


class Upload(BaseModel):
    size: int
    contribute_size: int
    max_bytes: int
    keep: KeepUploads


class Settings(BaseModel):
    classes: list[ClassInfo]
    default_model: str
    models: list[ServedModel]
    upload: Upload
    questions: list[Question]
    texts: dict[str, str] = Field(description="Sentences for a client that classifies on the device.")
    general_advice: Advice = Field(description="The advice when nothing is known, with every class as a candidate.")
    regions: list[str] = Field(description="The countries that have advice of their own.")
    quality: QualityLimits
    max_shortlist: int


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
