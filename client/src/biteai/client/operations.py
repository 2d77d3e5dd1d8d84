"""What `Client` and `AsyncClient` do, written once as flows."""

import logging
import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, TypedDict

from PIL import Image
from pydantic import ValidationError

from biteai.client.exchange import Body, Flow
from biteai.client.home import Contribution, Home
from biteai.client.remote import Remote
from biteai.shared.advice.rules import advice_on_error, advise
from biteai.shared.errors import DamagedPhotoError, InvalidFieldError, NotFoundError, describe
from biteai.shared.inference.bundle import SHIPPED_BUNDLE, Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.settings import describe_bundle
from biteai.shared.photos.decoding import decode_photo, read_photo
from biteai.shared.photos.limits import MAX_BYTES
from biteai.shared.photos.normalizing import normalize_photo
from biteai.shared.schemas.advice import Advice
from biteai.shared.schemas.predictions import HowKnown, Prediction, PredictionOptions
from biteai.shared.schemas.review import ReviewState
from biteai.shared.schemas.settings import Settings

PhotoSource = str | os.PathLike[str] | bytes | BinaryIO | Image.Image


class ClassifyOptions(TypedDict, total=False):
    model: str | None
    min_confidence: float
    attention: bool
    skip_gate: bool
    answers: Mapping[str, bool | str | None] | None
    region: str | None
    contribute: bool
    suggested_label: str | None
    how_known: HowKnown | None


class ListOptions(TypedDict, total=False):
    state: ReviewState
    predicted: str
    label: str
    region: str
    install: str
    photo_group: str
    limit: int
    cursor: str | None


def log_emergency(advice: Advice) -> None:
    logging.getLogger("biteai").critical(" ".join(["EMERGENCY.", advice.next_step, *advice.steps, *advice.reasons]))


class Operations:
    def __init__(
        self,
        url: str | None = None,
        *,
        timeout: float = 30,
        retries: int = 3,
        api_key: str | None = None,
        reviewer_token: str | None = None,
        models: str | os.PathLike[str] = SHIPPED_BUNDLE,
        on_emergency: Callable[[Advice], None] = log_emergency,
    ) -> None:
        """Without a `url`, photos are classified on this machine by the bundle in `models`."""
        self._home = Home()
        self._connect = partial(
            Remote, home=self._home, timeout=timeout, retries=retries, api_key=api_key, reviewer_token=reviewer_token
        )
        self._remote = None if url is None else self._connect(url)
        self._models = Path(models)
        self._on_emergency = on_emergency

    advise = staticmethod(advise)

    def contributions(self) -> list[Contribution]:
        """The photos that this machine gave and has not withdrawn: to this server or, offline, to any."""
        saved = self._home.contributions()
        return [item for item in saved if self._remote is None or item.server == self._remote.url]

    def _classify(self, photo: PhotoSource, chosen: ClassifyOptions) -> Flow[Prediction]:
        answers, region = chosen.get("answers"), chosen.get("region")
        if answers and (advice := advise(answers, region)).urgency == "emergency":
            self._on_emergency(advice)
        with advice_on_error(answers, region):
            options = validated(PredictionOptions, chosen)
            load = partial(_load, photo.read(MAX_BYTES + 1) if hasattr(photo, "read") else photo)
            if self._remote:
                return (yield from self._remote.classify(load, options))
            if options.contribute:
                raise InvalidFieldError("contribute: a photo can be given only to a server. Name one.")
            return self._pipeline.predict(self._pipeline.model(options.model).load_photo(load), options)

    def _settings(self) -> Flow[Settings]:
        if self._remote:
            return (yield from self._remote.settings())
        return describe_bundle(self._pipeline.bundle, keep="none")

    def _withdraw(self, prediction_id: str) -> Flow[None]:
        saved = self._home.contributions(prediction_id.strip().lower())
        if not saved:
            raise NotFoundError(f"This machine holds no delete token for {prediction_id}.")
        yield from self._connect(saved[0].server).withdraw(saved[0])

    @property
    def _server(self) -> Remote:
        if self._remote is None:
            raise InvalidFieldError("Reviewing needs a server. Give the client its URL.")
        return self._remote

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(Bundle.open(self._models))


def validated(kind: type[Body], fields: Mapping[str, object]) -> Body:
    try:
        return kind.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        raise InvalidFieldError(describe(error)) from error


def _load(photo: PhotoSource, size: int) -> Image.Image:
    if isinstance(photo, str | os.PathLike):
        return read_photo(Path(photo).expanduser(), size)
    if isinstance(photo, Image.Image):
        try:
            return normalize_photo(photo, size)
        except (OSError, ValueError) as error:
            raise DamagedPhotoError(f"The image cannot be read: {error}.") from error
    return decode_photo(bytes(photo) if isinstance(photo, bytes | bytearray) else photo.read(MAX_BYTES + 1), size)
