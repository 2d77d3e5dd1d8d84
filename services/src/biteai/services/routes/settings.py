import hashlib
from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import FileResponse

from biteai.services.problems import documented
from biteai.services.state import Parts
from biteai.shared.errors import NotFoundError
from biteai.shared.schemas.settings import Settings

router = APIRouter(tags=["Settings"])


@router.get("/v1/settings", response_model=Settings, responses={304: {"description": "Unchanged"}})
async def settings(parts: Parts, if_none_match: Annotated[str, Header()] = "") -> Response:
    """Classes, models, upload sizes and questions. Revalidate it with its ETag."""
    body = parts.settings.model_dump_json().encode()
    headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()[:20]}"', "Cache-Control": "no-cache"}
    if headers["ETag"] in if_none_match:
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type="application/json")


@router.get("/v1/models/{version}/{name}", response_class=FileResponse, responses=documented(404))
async def model_file(version: str, name: str, parts: Parts) -> FileResponse:
    """A model file, at the `url` that the settings give."""
    if not any(
        model.version == version and file.name == name for model in parts.settings.models for file in model.files
    ):
        raise NotFoundError("There is no such model file. `/v1/settings` lists the current ones.")
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(
        parts.predictor.pipeline.bundle.folder / name, headers=headers, media_type="application/octet-stream"
    )
