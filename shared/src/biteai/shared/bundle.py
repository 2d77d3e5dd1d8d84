"""A bundle is a folder of model files and the `manifest.json` that says how to feed and read each one."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, Field, JsonValue, PositiveFloat, PositiveInt, ValidationError

from biteai.shared.errors import InvalidFieldError, SetupError, describe

SHIPPED_BUNDLE = Path(__file__).parent / "models"
MANIFEST = "manifest.json"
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


class ModelSpec(BaseModel):
    """What it takes to use a model, wherever its files are."""

    name: str
    version: str
    classes: list[str] = Field(min_length=2)
    threshold: Probability = Field(description="Least probability of a confident label; for the gate, of skin.")
    preprocessing: Preprocessing
    calibration: Calibration | None = Field(None, description="A model without one is never confident.")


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


class ModelEntry(ModelSpec):
    files: list[ModelFile]
    training: dict[str, JsonValue] = {}
    scores: dict[str, JsonValue] = {}

    def file(self, file_format: FileFormat) -> ModelFile | None:
        return next((file for file in self.files if file.format == file_format), None)

    @property
    def onnx(self) -> ModelFile:
        if file := self.file("onnx"):
            return file
        raise SetupError(f"The manifest lists no ONNX file for {self.name}.")


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    models: list[ModelEntry] = []


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path = SHIPPED_BUNDLE) -> Self:
        path = folder / MANIFEST
        try:
            return cls(folder, Manifest.model_validate_json(path.read_bytes()))
        except OSError as error:
            raise SetupError(f"{folder} is not a model bundle: cannot read {MANIFEST} ({error.strerror}).") from error
        except ValidationError as error:
            raise SetupError(f"{path} is damaged, or from a newer BiteAI ({describe(error)}).") from error

    @property
    def gate(self) -> ModelEntry:
        if entry := self.find(GATE):
            return entry
        raise SetupError(f"The bundle in {self.folder} has no gate. Add one with `biteai-train gate`.")

    @property
    def classifiers(self) -> list[ModelEntry]:
        """The default comes first."""
        entries = [entry for entry in self.manifest.models if entry.name != GATE]
        if not entries:
            raise SetupError(f"The bundle in {self.folder} has only a gate. Add a model with `biteai-train teacher`.")
        return sorted(entries, key=lambda entry: (entry.name != "teacher", entry.name != "ensemble"))

    def find(self, name: str) -> ModelEntry | None:
        return next((entry for entry in self.manifest.models if entry.name == name), None)

    def verified_path(self, file: ModelFile) -> Path:
        path = self.folder / file.name
        if not path.is_file() or ModelFile.of(path) != file:
            raise SetupError(f"{path} is missing or does not match its checksum. Restore or rebuild the bundle.")
        return path


Spec = TypeVar("Spec", bound=ModelSpec)


def choose_model(models: list[Spec], name: str | None) -> Spec:
    """The classifier called `name` among `models`, or the first one."""
    classifiers = [model for model in models if model.name != GATE]
    for model in classifiers:
        if name in (None, model.name):
            return model
    choices = ", ".join(model.name for model in classifiers)
    raise InvalidFieldError(f"model: there is no model called {name!r}. Choose one of: {choices}.")
