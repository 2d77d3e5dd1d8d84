"""Each thing that a client can ask of a service, as a flow."""

import hashlib
import json
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import httpx
from PIL import Image
from pydantic import BaseModel, ValidationError

from biteai.client.exchange import Flow, exchange, parse
from biteai.client.home import Contribution, Home, write_private
from biteai.shared.errors import InvalidFieldError, NotFoundError, UnavailableError
from biteai.shared.inference.bundle import Bundle, choose_model
from biteai.shared.inference.model import Model
from biteai.shared.inference.pipeline import refuse
from biteai.shared.inference.screening import screen
from biteai.shared.photos.borders import load_trimmed
from biteai.shared.photos.encoding import encode_jpeg
from biteai.shared.schemas.models import GATE
from biteai.shared.schemas.predictions import ModelUsed, Prediction, PredictionOptions
from biteai.shared.schemas.review import Review, Stats, Submission, SubmissionFilter, SubmissionPage
from biteai.shared.schemas.settings import Settings

SETTINGS_LIFETIME = 60
_log = logging.getLogger("biteai")


class _CachedSettings(BaseModel):
    etag: str
    settings: Settings


class Remote:
    def __init__(
        self, url: str, home: Home, timeout: float, retries: int, api_key: str | None, reviewer_token: str | None
    ) -> None:
        self.url = _server_url(url)
        self._home = home
        self._timeout = httpx.Timeout(timeout, connect=min(timeout, 5))
        self._retries = retries
        self._api_key, self._reviewer = _bearer(api_key), _bearer(reviewer_token)
        self._settings: Settings | None = None
        self._fresh_until = 0.0
        self._gate: Model | None = None

    def settings(self) -> Flow[Settings]:
        if self._settings and time.monotonic() < self._fresh_until:
            return self._settings
        path, cached = self._home.cache_file(self.url, ".json"), None
        with suppress(OSError, ValidationError):
            cached = _CachedSettings.model_validate_json(path.read_bytes())
        response = yield from self._send(
            "GET", "/v1/settings", headers={"If-None-Match": cached.etag} if cached else {}
        )
        if cached is None or response.status_code != 304:
            cached = _CachedSettings(etag=response.headers.get("ETag", ""), settings=parse(Settings, response.content))
            write_private(path, cached.model_dump_json().encode())
        if cached.settings.upload.keep == "all" and cached.settings != self._settings:
            _log.warning("%s keeps every photo that is sent to it.", self.url)
        self._settings, self._fresh_until = cached.settings, time.monotonic() + SETTINGS_LIFETIME
        return cached.settings

    def classify(self, load: Callable[[int], Image.Image], options: PredictionOptions) -> Flow[Prediction]:
        settings = yield from self.settings()
        model = choose_model(settings.models, options.model)
        photo = load_trimmed(load, settings.upload.contribute_size if options.contribute else settings.upload.size)
        if refusal := screen(photo, (yield from self._current_gate(settings)), options.skip_gate):
            prediction = refuse(refusal, ModelUsed(name=model.name, version=model.version, runtime="onnx"), options)
            return prediction.model_copy(update={"not_stored_reason": "not_sent"})

        fields = options.model_dump(exclude_defaults=True)
        response = yield from self._send(
            "POST",
            "/v1/predictions",
            data={name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()},
            files={"file": ("photo.jpg", encode_jpeg(photo), "image/jpeg")},
            headers={"X-Install-Id": self._home.install_id, "Idempotency-Key": str(uuid.uuid4()), **self._api_key},
        )
        prediction = parse(Prediction, response.content)
        # Also when the store did not answer in time: it may have kept the photo after all.
        if prediction.delete_token and (prediction.stored or prediction.not_stored_reason == "database_unavailable"):
            self._home.remember(Contribution(id=prediction.id, server=self.url, delete_token=prediction.delete_token))
        return prediction

    def withdraw(self, contribution: Contribution) -> Flow[None]:
        try:
            yield from self._send(
                "DELETE", f"/v1/predictions/{contribution.id}", headers=_bearer(contribution.delete_token)
            )
        except NotFoundError:
            _log.info("%s had been erased already.", contribution.id)
        self._home.forget(contribution)

    def submissions(self, wanted: SubmissionFilter) -> Flow[SubmissionPage]:
        query = wanted.model_dump(exclude_none=True)
        return parse(SubmissionPage, (yield from self._admin("GET", "submissions", params=query)))

    def photo(self, submission_id: str) -> Flow[bytes]:
        return (yield from self._admin("GET", f"submissions/{quote(submission_id, safe='')}/photo"))

    def review(self, submission_id: str, review: Review) -> Flow[Submission]:
        path = f"submissions/{quote(submission_id, safe='')}/review"
        return parse(Submission, (yield from self._admin("PUT", path, json=review.model_dump())))

    def stats(self) -> Flow[Stats]:
        return parse(Stats, (yield from self._admin("GET", "stats")))

    def _current_gate(self, settings: Settings) -> Flow[Model]:
        """The server's own gate, downloaded only if it is not the one that came with the package."""
        spec = next(model for model in settings.models if model.name == GATE)
        if self._gate is None or self._gate.spec != spec:
            file = next(file for file in spec.files if file.format == "onnx")
            shipped, path = Bundle.open(), self._home.cache_file(file.sha256, ".onnx")
            if shipped.gate.onnx.sha256 == file.sha256:
                path = shipped.verified_path(shipped.gate.onnx)
            elif not path.exists():
                content = (yield from self._send("GET", "/" + file.url.lstrip("/"))).content
                if hashlib.sha256(content).hexdigest() != file.sha256:
                    raise UnavailableError(f"The gate from {self.url} does not match its checksum. Try again.")
                write_private(path, content)
            self._gate = Model(spec, lambda: path)
        return self._gate

    def _admin(self, method: str, path: str, **parts: Any) -> Flow[bytes]:
        return (yield from self._send(method, f"/v1/admin/{path}", headers=self._reviewer, **parts)).content

    def _send(self, method: str, path: str, **parts: Any) -> Flow[httpx.Response]:
        request = httpx.Request(method, self.url + path, extensions={"timeout": self._timeout.as_dict()}, **parts)
        request.read()  # one write to the socket, and the same bytes on a retry
        return exchange(request, self._retries)


def _bearer(token: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {token.strip()}"} if token else {}


def _server_url(typed: str) -> str:
    url = typed.strip().rstrip("/")
    url = url if "://" in url else f"http://{url}"
    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url)).scheme in ("http", "https") and parsed.host:
            return url
    raise InvalidFieldError(f"{typed!r} is not a server's address. It should look like http://localhost:8000.")
