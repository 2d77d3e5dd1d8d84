"""How a model is described, in a bundle's manifest and in the settings."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

GATE = "gate"
GATE_CLASSES = ["not_skin", "skin"]
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
Probability = Annotated[float, Field(ge=0, le=1)]
FileFormat = Literal["onnx", "ptl"]


class Preprocessing(BaseModel):
    size: tuple[PositiveInt, PositiveInt] = Field(description="Width and height of the model's input.")
    resize: Literal["stretch"] = "stretch"
    filter: Literal["bilinear"] = "bilinear"
    mean: tuple[float, float, float] = IMAGENET_MEAN
    std: tuple[float, float, float] = IMAGENET_STD
    normalized_in_model: Literal[True] = True


class Calibration(BaseModel):
    temperature: PositiveFloat = Field(description="Logits are divided by this.")
    shortlist_mass: Probability = Field(description="The shortlist grows until it holds this much probability.")
    never_confident: list[str] = Field([], description="Classes with too little evidence to be named outright.")
    least_confidence: dict[str, Probability] = Field({}, description="Classes that need more than the threshold.")
    serious: list[str] = Field([], description="Classes that must not be mistaken for a harmless one.")
    max_serious: Probability = Field(1, description="Most that they may hold beside a confident harmless label.")


class PatternCalibration(BaseModel):
    temperature: PositiveFloat = Field(description="Pattern logits are divided by this.")
    threshold: Probability = Field(description="Least probability of a confident pattern.")
    least_confidence: dict[str, Probability] = Field({}, description="Patterns that need more than the threshold.")


class PatternHead(BaseModel):
    patterns: list[str] = Field(min_length=2, description="In the order of the `pattern_logits` output.")
    calibration: PatternCalibration | None = Field(None, description="A head without one is never confident.")


class ModelSpec(BaseModel):
    """What it takes to use a model, wherever its files are."""

    name: str
    version: str
    classes: list[str] = Field(min_length=2)
    threshold: Probability = Field(description="Least probability of a confident label; for the gate, of skin.")
    preprocessing: Preprocessing
    calibration: Calibration | None = Field(None, description="A model without one is never confident.")
    outputs: list[str] = Field(
        ["logits", "attention"],
        description="What the files return, in order: `logits`, then any of `attention`, `pattern_logits` and "
        "`skin_logits`. A file may return fewer.",
    )
    pattern_head: PatternHead | None = None
    skin_threshold: Probability | None = Field(
        None, description="From this probability of skin in `skin_logits`, the service does not run the gate."
    )


class ModelFile(BaseModel):
    format: FileFormat
    name: str = Field(pattern=r"^\w[\w.-]*$")
    bytes: int
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")

    @classmethod
    def of(cls, path: Path) -> Self:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        facts = {"format": path.suffix[1:], "name": path.name, "bytes": path.stat().st_size, "sha256": digest}
        return cls.model_validate(facts)
