"""What a client needs to know about a bundle: the body of `GET /v1/settings`."""

from functools import lru_cache
from typing import Any

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advise
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.verdict import MAX_SHORTLIST
from biteai.shared.photos.borders import BORDER_LIMITS
from biteai.shared.photos.limits import DONATION_SIZE, MAX_BYTES, UPLOAD_SIZE
from biteai.shared.photos.quality import LIMITS
from biteai.shared.schemas.advice import Question
from biteai.shared.schemas.models import ModelSpec
from biteai.shared.schemas.settings import KeepUploads, ServedFile, ServedModel, Settings, Upload


def describe_bundle(bundle: Bundle, keep: KeepUploads, language: str | None = None) -> Settings:
    labels = dict.fromkeys(label for entry in bundle.classifiers for label in entry.classes)
    patterns = [
        pattern for entry in bundle.classifiers if entry.pattern_head for pattern in entry.pattern_head.patterns
    ]
    models = [
        ServedModel(
            **entry.model_dump(include=set(ModelSpec.model_fields)),
            files=[
                ServedFile(**file.model_dump(), url=f"/v1/models/{entry.version}/{file.name}") for file in entry.files
            ],
        )
        for entry in (*bundle.classifiers, bundle.gate)
    ]
    return Settings(
        default_model=models[0].name,
        models=models,
        upload=Upload(size=UPLOAD_SIZE, contribute_size=DONATION_SIZE, max_bytes=MAX_BYTES, keep=keep),
        quality=LIMITS,
        max_shortlist=MAX_SHORTLIST,
        borders=BORDER_LIMITS,
        regions=list(load_guidance().regions),
        **_words(tuple(labels), tuple(patterns), language),
    )


def translate_settings(settings: Settings, language: str) -> Settings:
    labels, patterns = tuple(info.id for info in settings.classes), tuple(info.id for info in settings.patterns)
    return settings.model_copy(update=_words(labels, patterns, language))


@lru_cache
def _words(labels: tuple[str, ...], patterns: tuple[str, ...], language: str | None) -> dict[str, Any]:
    """The fields that differ by language."""
    guidance = load_guidance(language)
    candidates = advise(labels=labels, language=language).candidates
    return {
        "language": guidance.language,
        "classes": [guidance.class_info(label) for label in labels],
        "patterns": [guidance.pattern_info(pattern) for pattern in dict.fromkeys([*guidance.patterns, *patterns])],
        "questions": [Question.model_validate(question.model_dump()) for question in guidance.questions.values()],
        "texts": {
            **guidance.refusals,
            "uncertain": guidance.uncertain_summary,
            "causes": guidance.causes_summary,
            "or": guidance.or_word,
            "caveat": guidance.skin_tone_note,
        },
        "general_advice": advise(language=language).model_copy(update={"candidates": candidates}),
    }
