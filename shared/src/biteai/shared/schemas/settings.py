"""The body of `GET /v1/settings`."""

from typing import Literal

from pydantic import BaseModel, Field

from biteai.shared.schemas.advice import Advice, Question
from biteai.shared.schemas.models import ModelFile, ModelSpec

KeepUploads = Literal["consented", "all", "none"]


class ClassInfo(BaseModel):
    id: str
    name: str
    phrase: str
    summary: str


class PatternInfo(BaseModel):
    id: str
    name: str
    description: str = Field(description="How a person can tell it from the others.")
    summary: str
    unsure_summary: str


class ServedFile(ModelFile):
    url: str


class ServedModel(ModelSpec):
    files: list[ServedFile]


class Upload(BaseModel):
    size: int
    contribute_size: int
    max_bytes: int
    keep: KeepUploads


class QualityLimits(BaseModel):
    long_side: int
    short_side: int
    contrast: float
    highlight: float
    sharpness: float
    rounding_noise: float
    chroma: int = 4


class BorderLimits(BaseModel):
    flat: int = Field(description="Most that the outermost line of a bar varies. Skin is never so even.")
    tolerance: int = Field(description="Most that a bar's other lines differ from it, which allows for JPEG ringing.")
    icon: float = Field(description="Anything in a bar that is thinner than this share of the side is an icon or text.")
    least_kept: float = Field(description="The photo spans at least this share of the width or of the height.")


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
    patterns: list[PatternInfo] = []
    borders: BorderLimits | None = None
    language: str = Field("en", description="The language of every name, question and sentence here.")
    store_id: str | None = Field(None, description="Names this service's store. Null until its database is reached.")
