"""What a client knows of one server, and its work before and after each request. The shells do the sending."""

import hashlib
import json
import logging
import time
from contextlib import suppress

import httpx
from pydantic import BaseModel, Json, ValidationError

from biteai.client.local_state import LocalState
from biteai.client.photo_sources import PhotoSource, photo_loader
from biteai.client.protocol import Attempt, Requests, checked, parse
from biteai.client.uploads import Upload, store_is_unknown
from biteai.shared.errors import UnavailableError
from biteai.shared.inference.bundle import Bundle, choose_model
from biteai.shared.inference.model import Model
from biteai.shared.inference.pipeline import refuse
from biteai.shared.inference.screening import screen
from biteai.shared.photos.borders import load_trimmed
from biteai.shared.photos.encoding import encode_jpeg
from biteai.shared.schemas.models import GATE
from biteai.shared.schemas.predictions import ModelUsed, Prediction, PredictionOptions
from biteai.shared.schemas.settings import ServedFile, ServedModel, Settings

SETTINGS_LIFETIME = 60
_log = logging.getLogger("biteai")


class _CachedSettings(BaseModel):
    """The body is saved as it came, so that no version of the client drops a field that another needs."""

    etag: str
    body: Json[Settings]


class Session:
    def __init__(self, requests: Requests, state: LocalState) -> None:
        self.requests = requests
        self._state = state
        self._cached: _CachedSettings | None = None
        self._fresh_until = 0.0
        self._warned = False
        self._gate: Model | None = None

    @property
    def fresh_settings(self) -> Settings | None:
        return self._cached.body if self._cached and time.monotonic() < self._fresh_until else None

    def settings_request(self) -> httpx.Request:
        if self._cached is None:
            with suppress(ValidationError):
                self._cached = _CachedSettings.model_validate_json(self._state.cached_settings(self.requests.url))
        return self.requests.settings(self._cached.etag if self._cached else None)

    def receive_settings(self, response: httpx.Response) -> Settings:
        if self._cached is None or response.status_code != 304:
            parse(Settings, response)
            saved = json.dumps({"etag": response.headers.get("ETag", ""), "body": response.text}).encode()
            self._cached = _CachedSettings.model_validate_json(saved)
            self._state.cache_settings(self.requests.url, saved)
        settings = self._cached.body
        self._fresh_until = time.monotonic() + (0 if store_is_unknown(settings) else SETTINGS_LIFETIME)
        if settings.upload.keep == "all" and not self._warned:
            _log.warning("%s keeps every photo that is sent to it.", self.requests.url)
        self._warned = settings.upload.keep == "all"
        return settings

    def find_gate(self, settings: Settings) -> Model | None:
        """The server's own gate, if it came with the package or was downloaded before."""
        spec, file = _gate_of(settings)
        if self._gate is None or self._gate.spec != spec:
            shipped = Bundle.open()
            is_shipped = shipped.gate.onnx.sha256 == file.sha256
            path = shipped.verified_path(shipped.gate.onnx) if is_shipped else self._state.cached_model(file.sha256)
            self._gate = Model(spec, lambda: path) if path else None
        return self._gate

    def gate_request(self, settings: Settings) -> httpx.Request:
        return self.requests.model_file(_gate_of(settings)[1])

    def receive_gate(self, settings: Settings, response: httpx.Response) -> Model:
        spec, file = _gate_of(settings)
        if hashlib.sha256(checked(response).content).hexdigest() != file.sha256:
            raise UnavailableError(f"The gate from {self.requests.url} does not match its checksum. Try again.")
        path = self._state.cache_model(file.sha256, response.content)
        self._gate = gate = Model(spec, lambda: path)
        return gate

    def prepare_upload(
        self, source: PhotoSource, options: PredictionOptions, settings: Settings, gate: Model
    ) -> Upload | Prediction:
        """A photo that the gate refuses gets its prediction here, and is never sent."""
        model = choose_model(settings.models, options.model)
        size = settings.upload.contribute_size if options.contribute else settings.upload.size
        photo = load_trimmed(photo_loader(source), size)
        if refusal := screen(photo, gate, options.skip_gate):
            prediction = refuse(refusal, ModelUsed(name=model.name, version=model.version, runtime="onnx"), options)
            return prediction.model_copy(update={"not_stored_reason": "not_sent"})
        return Upload(encode_jpeg(photo), options, settings, self.requests, self._state)

    def receive_prediction(self, upload: Upload, attempts: list[Attempt]) -> Prediction:
        prediction = upload.receive(attempts)
        new_bundle = all(model.version != prediction.model.version for model in upload.settings.models)
        if new_bundle or prediction.store_id not in (None, upload.settings.store_id):
            self._fresh_until = 0
        return prediction


def _gate_of(settings: Settings) -> tuple[ServedModel, ServedFile]:
    spec = next(model for model in settings.models if model.name == GATE)
    return spec, next(file for file in spec.files if file.format == "onnx")
