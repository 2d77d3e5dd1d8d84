"""What `Client` and `AsyncClient` have in common: their arguments, and all that needs no network."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, TypedDict

import httpx
from pydantic import BaseModel, ValidationError

from biteai.client.donations import Donation, ErasureUnconfirmedError, after_withdrawal
from biteai.client.local_state import LocalState
from biteai.client.photo_sources import PhotoSource, photo_loader
from biteai.client.protocol import Requests, server_url
from biteai.client.session import Session
from biteai.shared.advice.rules import advice_on_error, advise
from biteai.shared.errors import InvalidFieldError, describe
from biteai.shared.inference.bundle import SHIPPED_BUNDLE, Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.settings import describe_bundle
from biteai.shared.schemas.advice import Advice
from biteai.shared.schemas.predictions import HowKnown, Prediction, PredictionOptions
from biteai.shared.schemas.review import Order, ReviewState
from biteai.shared.schemas.settings import KeepUploads, Settings

Decision = Literal["approve", "reject"]


class ClassifyOptions(TypedDict, total=False):
    model: str | None
    min_confidence: float
    attention: bool
    skip_gate: bool
    answers: Mapping[str, bool | str | None] | None
    region: str | None
    language: str | None
    contribute: bool
    suggested_label: str | None
    how_known: HowKnown | None
    told_keep: KeepUploads | None


class ListOptions(TypedDict, total=False):
    id: list[str]
    state: ReviewState
    predicted: str
    label: str
    pattern: str
    region: str
    install: str
    photo_group: str
    consented: bool
    conflict: bool
    order: Order
    limit: int
    cursor: str | None


def log_emergency(advice: Advice) -> None:
    logging.getLogger("biteai").critical(" ".join(["EMERGENCY.", advice.next_step, *advice.steps, *advice.reasons]))


def validated[Body: BaseModel](kind: type[Body], fields: Mapping[str, object]) -> Body:
    try:
        return kind.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        raise InvalidFieldError(describe(error)) from error


class BaseClient[Transport: (httpx.BaseTransport, httpx.AsyncBaseTransport)]:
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
        transport: Transport | None = None,
    ) -> None:
        """Without a `url`, photos are classified on this machine by the bundle in `models`."""
        self._state = LocalState()
        self._requests_for = partial(Requests, timeout=timeout, api_key=api_key, reviewer_token=reviewer_token)
        self._session = None if url is None else Session(self._requests_for(server_url(url)), self._state)
        self._retries = retries
        self._transport: Transport | None = transport
        self._models = Path(models)
        self._on_emergency = on_emergency

    advise = staticmethod(advise)

    def contributions(self) -> list[Donation]:
        """The photos that this machine donated and has not withdrawn: to this server or, offline, to any."""
        saved = map(self._state.donation, self._state.donation_ids())
        return [item for item in saved if self._session is None or item.server == self._session.requests.url]

    def forget(self, prediction_id: str) -> None:
        """Drops a donation's token and erases nothing, for a server that is gone for good."""
        self._state.remove_donation(self._state.donation(prediction_id).id)

    @contextmanager
    def _classifying(self, fields: ClassifyOptions) -> Iterator[PredictionOptions]:
        """Tells of an emergency before anything can fail, and puts the advice on any error."""
        answers, region, language = fields.get("answers"), fields.get("region"), fields.get("language")
        if answers:
            try:
                self._report_emergency(advise(answers, region, language=language))
            except InvalidFieldError as error:
                self._report_emergency(error.advice)
                raise
        with advice_on_error(answers, region, language):
            options = validated(PredictionOptions, fields)
            if options.withdrawal_secret or options.store_id:
                raise InvalidFieldError("The client sets withdrawal_secret and store_id itself. Leave them out.")
            yield options

    def _report_emergency(self, advice: Advice | None) -> None:
        if advice and advice.urgency == "emergency":
            self._on_emergency(advice)

    def _classify_offline(self, photo: PhotoSource, options: PredictionOptions) -> Prediction:
        if options.contribute:
            raise InvalidFieldError("contribute: a photo can be donated only to a server. Name one.")
        return self._pipeline.predict(self._pipeline.model(options.model).load_photo(photo_loader(photo)), options)

    def _offline_settings(self) -> Settings:
        return describe_bundle(self._pipeline.bundle, keep="none")

    def _withdrawal_request(self, donation: Donation) -> httpx.Request:
        return self._requests_for(donation.server).withdrawal(donation.id, donation.delete_token)

    def _receive_withdrawal(self, donation: Donation, response: httpx.Response) -> None:
        if (doubt := after_withdrawal(donation, response)) is None:
            self._state.remove_donation(donation.id)
            return
        donation, known = doubt
        self._state.update_donation(donation)
        raise ErasureUnconfirmedError(f"{known} The delete token is kept.")

    @property
    def _admin(self) -> Requests:
        if self._session is None:
            raise InvalidFieldError("Reviewing needs a server. Give the client its URL.")
        return self._session.requests

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(Bundle.open(self._models))
