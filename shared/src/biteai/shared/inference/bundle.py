"""A bundle is a folder of model files and the `manifest.json` that says how to feed and read each one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue, ValidationError

from biteai.shared.errors import InvalidFieldError, SetupError, describe
from biteai.shared.schemas.models import GATE, FileFormat, ModelFile, ModelSpec

SHIPPED_BUNDLE = Path(__file__).parents[1] / "models"
MANIFEST = "manifest.json"


class ReplayFile(BaseModel):
    """Feature statistics of the training photos, for fine-tuning without them. It is never served."""

    name: str = Field(pattern=r"^\w[\w.-]*$")
    sha256: str


class ModelEntry(ModelSpec):
    files: list[ModelFile]
    replay: ReplayFile | None = None
    training: dict[str, JsonValue] = Field(default_factory=dict)
    scores: dict[str, JsonValue] = Field(default_factory=dict)

    def file(self, file_format: FileFormat) -> ModelFile | None:
        return next((file for file in self.files if file.format == file_format), None)

    @property
    def onnx(self) -> ModelFile:
        if file := self.file("onnx"):
            return file
        raise SetupError(f"The manifest lists no ONNX file for {self.name}.")


class Manifest(BaseModel):
    format_version: Literal[1, 2] = 2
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


def choose_model[Spec: ModelSpec](models: list[Spec], name: str | None) -> Spec:
    """The classifier called `name` among `models`, or the first one."""
    classifiers = [model for model in models if model.name != GATE]
    for model in classifiers:
        if name in (None, model.name):
            return model
    choices = ", ".join(model.name for model in classifiers)
    raise InvalidFieldError(f"model: there is no model called {name!r}. Choose one of: {choices}.")
