"""Documents that come in several languages, and that clients keep and revalidate."""

import gzip
import hashlib
from functools import lru_cache
from typing import Annotated

from fastapi import Depends, Request, Response
from pydantic import BaseModel

from biteai.shared.advice.languages import choose_language
from biteai.shared.schemas.advice import Language


async def _wanted_language(request: Request, language: Language | None = None) -> str:
    return choose_language(language, request.headers.get("accept-language"))


WantedLanguage = Annotated[str, Depends(_wanted_language)]


@lru_cache(maxsize=8)
def _compressed(body: bytes) -> bytes:
    return gzip.compress(body)


def revalidated(request: Request, document: BaseModel, language: str) -> Response:
    body = document.model_dump_json().encode()
    etag = f'"{hashlib.sha256(body).hexdigest()[:20]}"'
    vary = "Accept-Language, Accept-Encoding"
    headers = {"ETag": etag, "Cache-Control": "no-cache", "Vary": vary, "Content-Language": language}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        body, headers["Content-Encoding"] = _compressed(body), "gzip"
    return Response(body, headers=headers, media_type="application/json")
