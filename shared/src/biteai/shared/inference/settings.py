"""What a client needs to know about a bundle: the body of `GET /v1/settings`."""

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advise
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.verdict import MAX_SHORTLIST
from biteai.shared.photos.borders import BORDER_LIMITS
from biteai.shared.photos.limits import DONATION_SIZE, MAX_BYTES, UPLOAD_SIZE
from biteai.shared.photos.quality import LIMITS
from biteai.shared.schemas.models import ModelSpec
from biteai.shared.schemas.settings import KeepUploads, ServedFile, ServedModel, Settings, Upload


def describe_bundle(bundle: Bundle, keep: KeepUploads) -> Settings:
    guidance = load_guidance()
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
        classes=[guidance.class_info(label) for label in labels],
        default_model=models[0].name,
        models=models,
        upload=Upload(size=UPLOAD_SIZE, contribute_size=DONATION_SIZE, max_bytes=MAX_BYTES, keep=keep),
        questions=list(guidance.questions.values()),
        texts={
            **guidance.refusals,
            "uncertain": guidance.uncertain_summary,
            "causes": guidance.causes_summary,
            "caveat": guidance.skin_tone_note,
        },
        general_advice=advise().model_copy(update={"candidates": advise(labels=list(labels)).candidates}),
        regions=[code for region in guidance.regions for code in region.codes if len(code) == 2],
        quality=LIMITS,
        max_shortlist=MAX_SHORTLIST,
        patterns=[guidance.pattern_info(pattern) for pattern in dict.fromkeys([*guidance.patterns, *patterns])],
        borders=BORDER_LIMITS,
    )
