"""Documents that come in several languages, and that clients keep and revalidate."""

import hashlib
from typing import Annotated

from fastapi import Depends, Request, Response
from pydantic import BaseModel

from biteai.shared.advice.languages import choose_language
from biteai.shared.schemas.advice import Language


async def _wanted_language(request: Request, language: Language | None = None) -> str:
    return choose_language(language, request.headers.get("accept-language"))


WantedLanguage = Annotated[str, Depends(_wanted_language)]


def revalidated(request: Request, document: BaseModel, language: str) -> Response:
    body = document.model_dump_json().encode()
    etag = f'"{hashlib.sha256(body).hexdigest()[:20]}"'
    headers = {"ETag": etag, "Cache-Control": "no-cache", "Vary": "Accept-Language", "Content-Language": language}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type="application/json")
