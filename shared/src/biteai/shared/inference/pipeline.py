"""From a decoded photo to a prediction. The service, the client and evaluation all come through here."""

import uuid
from collections.abc import Sequence

from PIL import Image

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advise
from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle, ModelEntry, choose_model
from biteai.shared.inference.model import Model
from biteai.shared.inference.runtimes import Runtime
from biteai.shared.inference.screening import Refusal, is_surely_skin, screen
from biteai.shared.inference.verdict import Outputs, judge, summarize
from biteai.shared.schemas.models import ModelFile
from biteai.shared.schemas.predictions import ModelUsed, Prediction, PredictionOptions

# Photos to a pass of the model. More are hardly quicker, and take more memory.
BATCH = 4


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
            outputs, head = model.run(Image.new("RGB", (8, 8))), model.spec.pattern_head
            patterns = 0 if outputs.pattern_logits is None else len(outputs.pattern_logits)
            if len(outputs.logits) != len(model.spec.classes) or patterns != (len(head.patterns) if head else 0):
                raise SetupError(f"The manifest's classes do not match the {model.spec.name} model's outputs.")

    def examine(self, photo: Image.Image, model: Model, skip_gate: bool = False) -> Outputs | Refusal:
        return self._screened(photo, model.run(photo), model, skip_gate)

    def predict(self, photo: Image.Image, options: PredictionOptions) -> Prediction:
        """`photo` comes from the chosen model's `load_photo`."""
        return self.predict_batch(self.model(options.model), [photo], [options])[0]

    def predict_batch(
        self, model: Model, photos: Sequence[Image.Image], options: Sequence[PredictionOptions]
    ) -> list[Prediction]:
        """One step for all, then the next, while its code and weights are still in the processor's cache."""
        examined = [
            (self._screened(photo, outputs, model, own.skip_gate), own)
            for photo, outputs, own in zip(photos, model.run_batch(photos), options, strict=True)
        ]
        return [_conclude(outputs, model, own) for outputs, own in examined]

    def _screened(self, photo: Image.Image, outputs: Outputs, model: Model, skip_gate: bool) -> Outputs | Refusal:
        return screen(photo, self.gate, skip_gate or is_surely_skin(outputs, model.spec)) or outputs


def _conclude(outputs: Outputs | Refusal, model: Model, options: PredictionOptions) -> Prediction:
    if isinstance(outputs, str):
        return refuse(outputs, model.used, options)
    verdict = judge(outputs, model.spec, options.min_confidence, options.language)
    return Prediction(
        id=uuid.uuid4().hex,
        status="confident" if verdict.label else "uncertain",
        summary=summarize(verdict, options.language),
        caveat=load_guidance(options.language).skin_tone_note,
        pattern=verdict.pattern,
        label=verdict.label,
        shortlist=verdict.shortlist,
        probabilities=verdict.probabilities,
        attention=outputs.attention.tolist() if outputs.attention is not None and options.attention else None,
        model=model.used,
        advice=advise(options.answers, options.region, verdict.shortlist, verdict.pattern, options.language),
    )


def file_to_run(entry: ModelEntry, runtime: Runtime) -> ModelFile:
    """A model with no TorchScript file stays on ONNX."""
    return (entry.file("ptl") if runtime == "torchscript" else None) or entry.onnx


def refuse(refusal: Refusal, model: ModelUsed, options: PredictionOptions) -> Prediction:
    guidance = load_guidance(options.language)
    return Prediction(
        id=uuid.uuid4().hex,
        status="not_skin" if refusal == "not_skin" else "poor_quality",
        summary=guidance.refusals[refusal],
        caveat=guidance.skin_tone_note,
        model=model,
        advice=advise(options.answers, options.region, language=options.language),
    )
