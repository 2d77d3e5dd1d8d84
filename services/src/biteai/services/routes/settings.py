from fastapi import Request, Response
from fastapi.responses import FileResponse

from biteai.services.http.problems import documented
from biteai.services.routes.dependencies import State, rate_limited_router
from biteai.services.routes.translated import WantedLanguage, revalidated
from biteai.shared.errors import NotFoundError
from biteai.shared.inference.settings import translate_settings
from biteai.shared.schemas.settings import Settings

router = rate_limited_router(tags=["Settings"])


@router.get("/v1/settings", response_model=Settings, responses={304: {"description": "Unchanged"}})
async def settings(state: State, request: Request, language: WantedLanguage) -> Response:
    """Classes, models, upload sizes and questions. Revalidate it with its ETag."""
    described = translate_settings(state.settings, language)
    described = described.model_copy(update={"store_id": state.store.database.store_id})
    if request.scope.get("root_path"):
        # Relative, and not with the prefix: released clients append it to an address that has the prefix already.
        described = described.model_copy(deep=True)
        for file in (file for model in described.models for file in model.files):
            file.url = file.url.lstrip("/")
    return revalidated(request, described, language)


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
