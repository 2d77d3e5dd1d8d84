"""Reads a prediction's photo and options: from a form, or as the whole body, and from the query."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Request
from pydantic import ValidationError

from biteai.services.http.fields import answer_key, conflict, json_pairs, merged, salvaged_advice, unquoted
from biteai.services.http.forms import Form, Part
from biteai.shared.advice.answers import read_answers
from biteai.shared.advice.languages import choose_language
from biteai.shared.errors import BiteAIError, InvalidFieldError, describe
from biteai.shared.photos.formats import starts_like_a_photo
from biteai.shared.schemas.predictions import PredictionOptions

_HOW = (
    "Send multipart/form-data with the photo as `file`, as in: curl -F file=@photo.jpg. "
    "Or send the photo as the whole body, with a Content-Type such as image/jpeg."
)
_MAX_FIELD_BYTES = 16 * 2**10
_FORM = {"multipart/form-data": {"schema": {"$ref": "#/components/schemas/PredictionForm"}}}
# An API key is needed only where the operator has set some.
UPLOAD_OPENAPI = {"requestBody": {"required": True, "content": _FORM}, "security": [{}, {"HTTPBearer": []}]}


class Upload:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._fields: list[tuple[str, str]] = []
        self._photos: list[bytes] = []
        self._complaints: list[str] = []
        if request.scope["query_string"]:
            for name, text in request.query_params.multi_items():
                self._add_field(name, text)

    @contextmanager
    def advising(self) -> Iterator[None]:
        """Gives an error the advice for whatever answers had arrived by then."""
        try:
            yield
        except BiteAIError as error:
            error.advice = salvaged_advice(self._fields, self._request.headers.get("accept-language"))
            raise

    async def read(self) -> tuple[bytes, PredictionOptions]:
        content_type = self._request.headers.get("content-type", "")
        if content_type.lower().startswith("multipart/form-data"):
            await self._read_form(content_type)
        elif content_type.lower().startswith(("image/", "application/octet-stream")):
            self._photos.append(b"".join([chunk async for chunk in self._request.stream()]))
        if self._complaints:
            raise InvalidFieldError(self._complaints[0])
        options = self._options()
        if len(self._photos) != 1:
            raise InvalidFieldError(
                f"file: {'send one photo a request' if self._photos else 'there is no photo'}. {_HOW}"
            )
        return self._photos.pop(), options

    async def _read_form(self, content_type: str) -> None:
        form = Form()
        try:
            await form.read(content_type, self._request.stream())
        finally:
            if form.flaw:
                self._complaints.append(f"The form cannot be read: {form.flaw}. {_HOW}")
            for part in form.parts:
                self._add_part(part)

    def _add_part(self, part: Part) -> None:
        name, content = part.name or "", b"".join(part.chunks)
        if name == "file":
            # Not so `-F file=photo.jpg`, which sends the name alone.
            if part.has_filename or starts_like_a_photo(content):
                self._photos.append(content)
        elif starts_like_a_photo(content) and not content.isascii():
            self._complaints.append(f"{name}: a photo cannot have this name. {_HOW}")
        elif len(content) > _MAX_FIELD_BYTES:
            self._complaints.append(f"{name}: it is longer than {_MAX_FIELD_BYTES // 2**10} KB. {_HOW}")
        else:
            self._add_field(name, _text(content))

    def _add_field(self, name: str, text: str) -> None:
        # HTML forms send the fields that were left blank.
        if text := unquoted(text):
            self._fields.append((name, text))

    def _options(self) -> PredictionOptions:
        named = {name: text for name, text in self._fields if not answer_key(name)}
        named["language"] = choose_language(named.get("language"), self._request.headers.get("accept-language"))
        objects = [json_pairs(text) for name, text in self._fields if name == "answers"]
        if not all(isinstance(value, tuple) for value in objects):
            raise InvalidFieldError('answers: send a JSON object, such as {"fever": true}.')
        answers = merged(objects) + tuple((key, text) for name, text in self._fields if (key := answer_key(name)))
        if answers and (complaints := read_answers(answers)[1]):
            raise InvalidFieldError(f"answers: {' '.join(complaints)}")
        if complaint := conflict(self._fields, answers):
            raise InvalidFieldError(complaint)
        try:
            return PredictionOptions.model_validate({**named, "answers": dict(answers)})
        except ValidationError as error:
            raise InvalidFieldError(describe(error)) from error


def _text(content: bytes) -> str:
    try:
        return content.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:  # Apache HttpClient's default
        return content.decode("latin-1")


def form_schema() -> dict[str, Any]:
    """For OpenAPI, which cannot see a body that the route reads itself."""
    photo = {"type": "string", "format": "binary", "description": "The photo, at most 64 MB."}
    properties = {"file": photo}
    for name, field in PredictionOptions.model_json_schema()["properties"].items():
        plain = {**field.pop("anyOf", [{}])[0], **field}
        del plain["title"]
        # With a default, openapi-typescript makes a field required. With no example, Swagger UI fills it with "string".
        default = plain.pop("default")
        plain["example"] = "" if default is None else default
        properties[name] = plain
    properties["answers"] = {
        "type": "string",
        "example": "",
        "description": 'A JSON object from question ids to answers, such as `{"fever": false}`.',
    }
    return {"title": "PredictionForm", "type": "object", "required": ["file"], "properties": properties}
