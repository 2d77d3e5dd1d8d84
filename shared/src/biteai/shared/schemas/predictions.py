"""The fields of a prediction request, and its reply."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from biteai.shared.schemas.advice import Advice, Answers, Language, Pattern, Region, ShortText
from biteai.shared.schemas.models import Probability
from biteai.shared.schemas.settings import KeepUploads

Status = Literal["confident", "uncertain", "not_skin", "poor_quality"]
HowKnown = Literal["saw_it", "clinician", "guess"]
NotStoredReason = Literal["no_consent", "disabled", "not_sent", "database_unavailable", "photo_store_unavailable"]
DonationState = Literal["stored", "not_stored", "erasing", "erased"]


class PredictionOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(None, description="A model from `/v1/settings`; by default its `default_model`.")
    min_confidence: Probability = Field(0, description="Raises the threshold for `confident`; never lowers it.")
    attention: bool = Field(False, description="Return the map of where the model looked.")
    skip_gate: bool = Field(False, description="Classify even if the photo does not seem to show skin.")
    answers: Answers = Field({}, description="A JSON object from question ids to answers.")
    region: Region | None = None
    language: Language | None = None
    contribute: bool = Field(False, description="Let the service keep the photo, to be reviewed and trained on.")
    suggested_label: ShortText | None = Field(None, description="What the donor thinks it is.")
    how_known: HowKnown | None = Field(None, description="How the donor knows.")
    told_keep: KeepUploads | None = Field(
        None, description="The settings' `upload.keep` as the person was told it. Nothing beyond that is kept."
    )
    withdrawal_secret: str | None = Field(
        None,
        pattern=r"^[0-9a-f]{32,128}$",
        repr=False,
        description="Random lower-case hex, new for each photo. The reply's `id` and `delete_token` follow from it.",
    )
    store_id: ShortText | None = Field(None, description="The settings' `store_id`. No other store keeps the photo.")


class ModelUsed(BaseModel):
    name: str
    version: str
    runtime: Literal["onnx", "torchscript"]


class Prediction(BaseModel):
    id: str
    status: Status
    summary: str
    caveat: str
    pattern: Pattern | None = Field(None, description="Null for a refused photo, or a model with no pattern head.")
    label: str | None = Field(None, description="Set only when `status` is `confident`.")
    shortlist: list[str] = Field([], description="Most likely first. Empty when the photo was refused.")
    probabilities: dict[str, float] = {}
    attention: list[list[float]] | None = Field(None, description="Rows of weights that together sum to 1.")
    model: ModelUsed
    advice: Advice
    stored: bool = Field(False, description="Whether the photo was kept, durably.")
    not_stored_reason: NotStoredReason | None = "no_consent"
    quota: str | None = Field(
        None, description="With `photo_store_unavailable`, the limit that was met: `store_full` or `donation_limit`."
    )
    delete_token: str | None = Field(None, description="Erases this prediction and its photo. Shown only here.")
    store_id: str | None = Field(None, description="The store that `stored` speaks for, if it could be reached.")


class DonationStatus(BaseModel):
    """What one store holds of a prediction's photo."""

    id: str
    store_id: str
    state: DonationState = Field(
        description="`not_stored` is how things stand: an upload may still be under way. `erased` is final."
    )
