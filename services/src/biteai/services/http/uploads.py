"""Reads the multipart form of a prediction, in memory."""

from typing import Any

from fastapi import Request
from pydantic import ValidationError
from starlette.formparsers import MultiPartException, MultiPartParser

from biteai.services.http.repeats import conflict, json_pairs, merged
from biteai.shared.advice.languages import choose_language
from biteai.shared.advice.rules import advice_on_error, advise
from biteai.shared.errors import InvalidFieldError, describe
from biteai.shared.photos.limits import MAX_BYTES
from biteai.shared.schemas.predictions import PredictionOptions

_HOW = "Send multipart/form-data with the photo as `file`, as in: curl -F file=@photo.jpg"
_MAX_FIELD_BYTES = 16 * 2**10


class _InMemoryParser(MultiPartParser):
    # By default, an upload over 1 MB is spooled to a temporary file, consent or not.
    spool_max_size = MAX_BYTES + 1


async def read_upload(request: Request) -> tuple[bytes, PredictionOptions]:
    fields, photos = await _read_form(request)
    named = dict(fields)
    language = named["language"] = choose_language(named.get("language"), request.headers.get("accept-language"))
    objects = [json_pairs(text) for name, text in fields if name == "answers"]
    answers = merged(objects)
    if answers:
        advise(answers, named.get("region"), language=language)
    elif not all(isinstance(value, tuple) for value in objects):
        # With no advice, which would be that for no answers at all.
        raise InvalidFieldError('answers: send a JSON object, such as {"fever": true}.')

    with advice_on_error(answers, named.get("region"), language):
        if complaint := conflict(fields, answers):
            raise InvalidFieldError(complaint)
        if len(photos) != 1:
            raise InvalidFieldError(f"file: {'send one photo a request' if photos else 'there is no photo'}. {_HOW}")
        try:
            return photos[0], PredictionOptions.model_validate({**named, "answers": dict(answers)})
        except ValidationError as error:
            raise InvalidFieldError(describe(error)) from error


async def _read_form(request: Request) -> tuple[list[tuple[str, str]], list[bytes]]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidFieldError(f"file: there is no photo. {_HOW}")
    parser = _InMemoryParser(
        request.headers, request.stream(), max_files=4, max_fields=20, max_part_size=_MAX_FIELD_BYTES
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise InvalidFieldError(f"The form cannot be read: {error.message} {_HOW}") from error
    fields = []
    photos = []
    for name, value in form.multi_items():
        if name == "file":
            photos += [] if isinstance(value, str) else [await value.read()]
            continue
        text = value if isinstance(value, str) else (await value.read(_MAX_FIELD_BYTES)).decode("utf-8-sig", "replace")
        # HTML forms send the fields that were left blank.
        if text:
            fields.append((name, text))
    await form.close()
    return fields, photos


def upload_schema() -> dict[str, Any]:
    """For OpenAPI, which cannot see a form that the route reads itself."""
    properties = {"file": {"type": "string", "format": "binary", "description": "The photo, at most 64 MB."}}
    for name, field in PredictionOptions.model_json_schema()["properties"].items():
        plain = {**field.pop("anyOf", [{}])[0], **field}
        properties[name] = plain if plain["default"] is not None else {**plain, "default": ""}
    properties["answers"] = {
        "type": "string",
        "default": "",
        "description": 'A JSON object from question ids to answers, such as `{"fever": false}`.',
    }
    schema = {"type": "object", "required": ["file"], "properties": properties}
    body = {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    # An API key is needed only where the operator has set some.
    return {"requestBody": body, "security": [{}, {"HTTPBearer": []}]}
