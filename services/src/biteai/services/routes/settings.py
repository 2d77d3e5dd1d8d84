import hashlib
from typing import Annotated

from fastapi import Header, Response
from fastapi.responses import FileResponse

from biteai.services.http.problems import documented
from biteai.services.routes.dependencies import State, rate_limited_router
from biteai.shared.errors import NotFoundError
from biteai.shared.schemas.settings import Settings

router = rate_limited_router(tags=["Settings"])


@router.get("/v1/settings", response_model=Settings, responses={304: {"description": "Unchanged"}})
async def settings(state: State, if_none_match: Annotated[str, Header()] = "") -> Response:
    """Classes, models, upload sizes and questions. Revalidate it with its ETag."""
    body = state.settings.model_copy(update={"store_id": state.store.database.store_id}).model_dump_json().encode()
    headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()[:20]}"', "Cache-Control": "no-cache"}
    if headers["ETag"] in if_none_match:
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type="application/json")


@router.get("/v1/models/{version}/{name}", response_class=FileResponse, responses=documented(404))
async def model_file(version: str, name: str, state: State) -> FileResponse:
    """A model file, at the `url` that the settings give."""
    if not any(
        model.version == version and file.name == name for model in state.settings.models for file in model.files
    ):
        raise NotFoundError("There is no such model file. `/v1/settings` lists the current ones.")
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(
        state.predictor.pipeline.bundle.folder / name, headers=headers, media_type="application/octet-stream"
    )
