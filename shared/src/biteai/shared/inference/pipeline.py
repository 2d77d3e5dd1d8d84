"""From a decoded photo to a prediction. The service, the client and evaluation all come through here."""

import threading
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from PIL import Image

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advise
from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle, ModelEntry, choose_model
from biteai.shared.inference.runtimes import Floats, Network, Runtime, load_onnx, load_torchscript, model_input
from biteai.shared.inference.verdict import Verdict, judge, softmax
from biteai.shared.photos.quality import QUALITY_SIDE, Flaw, find_flaw
from biteai.shared.schemas.models import ModelFile, ModelSpec
from biteai.shared.schemas.predictions import ModelUsed, Prediction, PredictionOptions

Refusal = Flaw | Literal["not_skin"]


class Model:
    """Its file is found and loaded on first use, so a command pays only for the models that it runs."""

    def __init__(self, spec: ModelSpec, locate: Callable[[], Path], runtime: Runtime = "onnx") -> None:
        self.spec = spec
        self.used = ModelUsed(name=spec.name, version=spec.version, runtime=runtime)
        self._locate = locate
        self._network: Network | None = None
        self._loading = threading.Lock()

    def run(self, photo: Image.Image) -> Sequence[Floats]:
        """Logits, then the attention map if the model has one."""
        with self._loading:
            if self._network is None:
                self._network = (load_onnx if self.used.runtime == "onnx" else load_torchscript)(self._locate())
        return [output[0] for output in self._network(model_input(photo, self.spec.preprocessing))]


class Pipeline:
    def __init__(self, bundle: Bundle, runtime: Runtime = "onnx") -> None:
        def model(entry: ModelEntry) -> Model:
            file = file_to_run(entry, runtime)
            return Model(entry, lambda: bundle.verified_path(file), "torchscript" if file.format == "ptl" else "onnx")

        if runtime == "torchscript" and not any(entry.file("ptl") for entry in bundle.classifiers):
            raise SetupError(f"The bundle in {bundle.folder} has no TorchScript file. Use the ONNX runtime.")
        self.bundle = bundle
        self.gate = model(bundle.gate)
        self._models = {entry.name: model(entry) for entry in bundle.classifiers}

    def model(self, name: str | None) -> Model:
        return self._models[choose_model(self.bundle.classifiers, name).name]

    def warm_up(self) -> None:
        """Loads and runs every model, so that a damaged one is found now."""
        for model in (self.gate, *self._models.values()):
            if len(model.run(Image.new("RGB", (8, 8)))[0]) != len(model.spec.classes):
                raise SetupError(f"The manifest's classes do not match the {model.spec.name} model's outputs.")

    def predict(self, photo: Image.Image, options: PredictionOptions) -> Prediction:
        model = self.model(options.model)
        if refusal := screen(photo, self.gate, options):
            return refuse(refusal, model.used, options)
        logits, *attention = model.run(photo)
        verdict = judge(logits, model.spec, options.min_confidence)
        return Prediction(
            id=uuid.uuid4().hex,
            status="confident" if verdict.label else "uncertain",
            summary=summarize(verdict),
            caveat=load_guidance().skin_tone_note,
            label=verdict.label,
            shortlist=verdict.shortlist,
            probabilities=verdict.probabilities,
            attention=attention[0].tolist() if attention and options.attention else None,
            model=model.used,
            advice=advise(options.answers, options.region, verdict.shortlist),
        )


def file_to_run(entry: ModelEntry, runtime: Runtime) -> ModelFile:
    """A model with no TorchScript file stays on ONNX."""
    return (entry.file("ptl") if runtime == "torchscript" else None) or entry.onnx


def skin_probability(photo: Image.Image, gate: Model) -> float:
    return float(softmax(gate.run(photo)[0])[gate.spec.classes.index("skin")])


def screen(photo: Image.Image, gate: Model, options: PredictionOptions) -> Refusal | None:
    photo = gate_thumbnail(photo, gate)
    if flaw := find_flaw(photo):
        return flaw
    return None if options.skip_gate or skin_probability(photo, gate) >= gate.spec.threshold else "not_skin"


def gate_thumbnail(photo: Image.Image, gate: Model) -> Image.Image:
    """Averaging whole blocks of pixels takes a fifth of the time of a resize, and leaves both checks little to do."""
    side = max(QUALITY_SIDE, *gate.spec.preprocessing.size)
    return photo.reduce((max(1, photo.width // side), max(1, photo.height // side)))


def refuse(refusal: Refusal, model: ModelUsed, options: PredictionOptions) -> Prediction:
    guidance = load_guidance()
    return Prediction(
        id=uuid.uuid4().hex,
        status="not_skin" if refusal == "not_skin" else "poor_quality",
        summary=guidance.refusals[refusal],
        caveat=guidance.skin_tone_note,
        model=model,
        advice=advise(options.answers, options.region),
    )


def summarize(verdict: Verdict) -> str:
    guidance = load_guidance()
    if verdict.label:
        return guidance.guide(verdict.label).summary
    *others, last = (guidance.guide(label).phrase for label in verdict.shortlist)
    return guidance.uncertain_summary.replace("{shortlist}", f"{', '.join(others)} or {last}" if others else last)
