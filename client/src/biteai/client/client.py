"""Two thin shells that send requests: one blocking, one for asyncio."""

import asyncio
import time
from asyncio import to_thread
from functools import cached_property
from typing import Self, Unpack

import httpx

from biteai.client.base import BaseClient, ClassifyOptions, Decision, ListOptions, validated
from biteai.client.photo_sources import PhotoSource
from biteai.client.protocol import Attempt, checked, last_response, parse, retry_wait
from biteai.shared.schemas.predictions import Prediction
from biteai.shared.schemas.review import Review, Stats, Submission, SubmissionFilter, SubmissionPage
from biteai.shared.schemas.settings import Settings


class Client(BaseClient[httpx.BaseTransport]):
    """Safe to share between threads."""

    def classify(self, photo: PhotoSource, **fields: Unpack[ClassifyOptions]) -> Prediction:
        """A photo that shows no skin is refused here and never sent. What is sent is shrunk, and pixels only."""
        with self._classifying(fields) as options:
            if (session := self._session) is None:
                return self._classify_offline(photo, options)
            settings = self.settings()
            if (gate := session.find_gate(settings)) is None:
                gate = session.receive_gate(settings, self._send(session.gate_request(settings)))
            upload = session.prepare_upload(photo, options, settings, gate)
            if isinstance(upload, Prediction):
                return upload
            return session.receive_prediction(upload, self._attempts(upload.request))

    def settings(self) -> Settings:
        if (session := self._session) is None:
            return self._offline_settings()
        return session.fresh_settings or session.receive_settings(self._send(session.settings_request()))

    def withdraw(self, prediction_id: str) -> None:
        """Erases a donation from the server that it went to. Unless that is certain, it raises and keeps the token."""
        donation = self._state.donation(prediction_id)
        self._receive_withdrawal(donation, self._send(self._withdrawal_request(donation)))

    def submissions(self, **wanted: Unpack[ListOptions]) -> SubmissionPage:
        return parse(SubmissionPage, self._send(self._admin.submissions(validated(SubmissionFilter, wanted))))

    def submission_photo(self, submission_id: str) -> bytes:
        return checked(self._send(self._admin.submission_photo(submission_id))).content

    def review(
        self,
        submission_id: str,
        decision: Decision,
        label: str | None = None,
        pattern: str | None = None,
        skin_tone: int | None = None,
        *,
        etag: str | None = None,
    ) -> Submission:
        """With a submission's `etag`, raises `ReviewChangedError` if somebody has reviewed it since."""
        review = validated(Review, {"decision": decision, "label": label, "pattern": pattern, "skin_tone": skin_tone})
        return parse(Submission, self._send(self._admin.review(submission_id, review, etag)))

    def undo_review(self, submission_id: str, *, etag: str | None = None) -> Submission:
        return parse(Submission, self._send(self._admin.review(submission_id, None, etag)))

    def stats(self) -> Stats:
        return parse(Stats, self._send(self._admin.stats()))

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(transport=self._transport)

    def _send(self, request: httpx.Request) -> httpx.Response:
        return last_response(self._attempts(request))

    def _attempts(self, request: httpx.Request) -> list[Attempt]:
        attempts: list[Attempt] = []
        while True:
            try:
                attempts.append(self._http.send(request))
            except httpx.RequestError as error:
                attempts.append(error)
            if (wait := retry_wait(attempts, self._retries)) is None:
                return attempts
            time.sleep(wait)


class AsyncClient(BaseClient[httpx.AsyncBaseTransport]):
    """`Client` for asyncio. Decoding, inference and file access run in threads."""

    async def classify(self, photo: PhotoSource, **fields: Unpack[ClassifyOptions]) -> Prediction:
        with self._classifying(fields) as options:
            if (session := self._session) is None:
                return await to_thread(self._classify_offline, photo, options)
            settings = await self.settings()
            if (gate := await to_thread(session.find_gate, settings)) is None:
                gate = await to_thread(session.receive_gate, settings, await self._send(session.gate_request(settings)))
            upload = await to_thread(session.prepare_upload, photo, options, settings, gate)
            if isinstance(upload, Prediction):
                return upload
            return await to_thread(session.receive_prediction, upload, await self._attempts(upload.request))

    async def settings(self) -> Settings:
        if (session := self._session) is None:
            return await to_thread(self._offline_settings)
        if settings := session.fresh_settings:
            return settings
        return await to_thread(session.receive_settings, await self._send(await to_thread(session.settings_request)))

    async def withdraw(self, prediction_id: str) -> None:
        donation = await to_thread(self._state.donation, prediction_id)
        await to_thread(self._receive_withdrawal, donation, await self._send(self._withdrawal_request(donation)))

    async def submissions(self, **wanted: Unpack[ListOptions]) -> SubmissionPage:
        return parse(SubmissionPage, await self._send(self._admin.submissions(validated(SubmissionFilter, wanted))))

    async def submission_photo(self, submission_id: str) -> bytes:
        return checked(await self._send(self._admin.submission_photo(submission_id))).content

    async def review(
        self,
        submission_id: str,
        decision: Decision,
        label: str | None = None,
        pattern: str | None = None,
        skin_tone: int | None = None,
        *,
        etag: str | None = None,
    ) -> Submission:
        review = validated(Review, {"decision": decision, "label": label, "pattern": pattern, "skin_tone": skin_tone})
        return parse(Submission, await self._send(self._admin.review(submission_id, review, etag)))

    async def undo_review(self, submission_id: str, *, etag: str | None = None) -> Submission:
        return parse(Submission, await self._send(self._admin.review(submission_id, None, etag)))

    async def stats(self) -> Stats:
        return parse(Stats, await self._send(self._admin.stats()))

    async def aclose(self) -> None:
        if "_http" in vars(self):
            await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(transport=self._transport)

    async def _send(self, request: httpx.Request) -> httpx.Response:
        return last_response(await self._attempts(request))

    async def _attempts(self, request: httpx.Request) -> list[Attempt]:
        attempts: list[Attempt] = []
        while True:
            try:
                attempts.append(await self._http.send(request))
            except httpx.RequestError as error:
                attempts.append(error)
            if (wait := retry_wait(attempts, self._retries)) is None:
                return attempts
            await asyncio.sleep(wait)
