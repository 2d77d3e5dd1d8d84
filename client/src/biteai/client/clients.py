"""Two thin shells that do the I/O for the flows: one blocking, one for asyncio."""

import asyncio
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Literal, Self, Unpack

import httpx

from biteai.client.exchange import Flow, Reply, Result, Step
from biteai.client.operations import ClassifyOptions, ListOptions, Operations, PhotoSource, validated
from biteai.shared.schemas.predictions import Prediction
from biteai.shared.schemas.review import Review, Stats, Submission, SubmissionFilter, SubmissionPage
from biteai.shared.schemas.settings import Settings

Decision = Literal["approve", "reject"]


class Client(Operations):
    """Safe to share between threads."""

    def classify(self, photo: PhotoSource, **options: Unpack[ClassifyOptions]) -> Prediction:
        """A photo that shows no skin is refused here and never sent. What is sent is shrunk, and pixels only."""
        return self._run(self._classify(photo, options))

    def settings(self) -> Settings:
        return self._run(self._settings())

    def withdraw(self, prediction_id: str) -> None:
        """Erases a contribution from the server that it went to."""
        self._run(self._withdraw(prediction_id))

    def submissions(self, **wanted: Unpack[ListOptions]) -> SubmissionPage:
        return self._run(self._server.submissions(validated(SubmissionFilter, wanted)))

    def submission_photo(self, submission_id: str) -> bytes:
        return self._run(self._server.photo(submission_id))

    def review(self, submission_id: str, decision: Decision, label: str | None = None) -> Submission:
        return self._run(self._server.review(submission_id, validated(Review, {"decision": decision, "label": label})))

    def stats(self) -> Stats:
        return self._run(self._server.stats())

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client()

    def _run(self, flow: Flow[Result]) -> Result:
        reply: Reply = None
        while not isinstance(step := _advance(flow, reply), _Finished):
            if isinstance(step, httpx.Request):
                try:
                    reply = self._http.send(step)
                except httpx.RequestError as error:
                    reply = error
            else:
                time.sleep(step)
        return step.result


class AsyncClient(Operations):
    """`Client` for asyncio. Decoding, inference and file access run in threads."""

    async def classify(self, photo: PhotoSource, **options: Unpack[ClassifyOptions]) -> Prediction:
        return await self._run(self._classify(photo, options))

    async def settings(self) -> Settings:
        return await self._run(self._settings())

    async def withdraw(self, prediction_id: str) -> None:
        await self._run(self._withdraw(prediction_id))

    async def submissions(self, **wanted: Unpack[ListOptions]) -> SubmissionPage:
        return await self._run(self._server.submissions(validated(SubmissionFilter, wanted)))

    async def submission_photo(self, submission_id: str) -> bytes:
        return await self._run(self._server.photo(submission_id))

    async def review(self, submission_id: str, decision: Decision, label: str | None = None) -> Submission:
        review = validated(Review, {"decision": decision, "label": label})
        return await self._run(self._server.review(submission_id, review))

    async def stats(self) -> Stats:
        return await self._run(self._server.stats())

    async def aclose(self) -> None:
        if "_http" in vars(self):
            await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient()

    async def _run(self, flow: Flow[Result]) -> Result:
        reply: Reply = None
        while not isinstance(step := await asyncio.to_thread(_advance, flow, reply), _Finished):
            if isinstance(step, httpx.Request):
                try:
                    reply = await self._http.send(step)
                except httpx.RequestError as error:
                    reply = error
            else:
                await asyncio.sleep(step)
        return step.result


@dataclass
class _Finished(Generic[Result]):
    result: Result


def _advance(flow: Flow[Result], reply: Reply) -> Step | _Finished[Result]:
    """The end is returned, not raised, because a future cannot carry StopIteration."""
    try:
        return flow.send(reply)
    except StopIteration as end:
        return _Finished(end.value)
