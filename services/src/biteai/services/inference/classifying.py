"""The work on a photo, whichever thread or process does it."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TypedDict

from PIL import Image
from pydantic_core import to_json

from biteai.services.store.records import Findings
from biteai.shared.errors import BiteAIError
from biteai.shared.inference.model import Model
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.photos.decoding import decode_photo, decode_small_jpeg
from biteai.shared.photos.limits import DONATION_SIZE
from biteai.shared.photos.normalizing import normalize_photo
from biteai.shared.schemas.predictions import NotStoredReason, PredictionOptions


class Job(NamedTuple):
    data: bytes
    options: PredictionOptions
    keep: bool


class Storage(TypedDict):
    """The fields of a prediction that the store decides."""

    id: str
    stored: bool
    not_stored_reason: NotStoredReason | None
    quota: str | None
    delete_token: str
    store_id: str | None


_STORAGE_FIELDS = set(Storage.__annotations__)


class Outcome(NamedTuple):
    findings: Findings
    # The prediction but for its `Storage`. As JSON already, so that the event loop never rebuilds the advice.
    json: bytes
    # At the size for storing, if it is to be kept.
    photo: Image.Image | None
    decode_seconds: float
    classify_seconds: float

    def reply(self, storage: Storage) -> bytes:
        return b"%b,%b" % (to_json(storage)[:-1], self.json[1:])


class _Decoded(NamedTuple):
    photo: Image.Image
    kept: Image.Image | None
    options: PredictionOptions
    seconds: float


def classify(pipeline: Pipeline, job: Job) -> Outcome:
    model = pipeline.model(job.options.model)
    return _predict(pipeline, model, [_decode(model, job)])[0]


def classify_small(pipeline: Pipeline, jobs: Sequence[Job]) -> list[Outcome | None]:
    """None for a photo that could hold up the others, or that fails. `classify` then answers it, or says why not."""
    batches: dict[Model, dict[int, _Decoded]] = {}
    for place, job in enumerate(jobs):
        with suppress(BiteAIError):
            model = pipeline.model(job.options.model)
            if decoded := _decode_small(model, job):
                batches.setdefault(model, {})[place] = decoded
    outcomes: dict[int, Outcome] = {}
    for model, batch in batches.items():
        outcomes.update(zip(batch, _predict(pipeline, model, list(batch.values())), strict=True))
    return [outcomes.get(place) for place in range(len(jobs))]


def _decode(model: Model, job: Job) -> _Decoded:
    start = time.perf_counter()
    kept = decode_photo(job.data, DONATION_SIZE) if job.keep else None
    photo = model.load_photo(lambda size: normalize_photo(kept, size) if kept else decode_photo(job.data, size))
    return _Decoded(photo, kept, job.options, time.perf_counter() - start)


def _decode_small(model: Model, job: Job) -> _Decoded | None:
    start = time.perf_counter()
    if job.keep or not (first := decode_small_jpeg(job.data, model.photo_size)):
        return None
    photo = model.load_photo(lambda size: first if size == model.photo_size else decode_photo(job.data, size))
    return _Decoded(photo, None, job.options, time.perf_counter() - start)


def _predict(pipeline: Pipeline, model: Model, batch: list[_Decoded]) -> list[Outcome]:
    start = time.perf_counter()
    predictions = pipeline.predict_batch(model, [one.photo for one in batch], [one.options for one in batch])
    share = (time.perf_counter() - start) / len(batch)
    return [
        Outcome(Findings.of(prediction), to_json(prediction, exclude=_STORAGE_FIELDS), one.kept, one.seconds, share)
        for prediction, one in zip(predictions, batch, strict=True)
    ]
