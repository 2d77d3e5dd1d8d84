"""Counts request bodies as they arrive, before anything parses them."""

import asyncio
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biteai.shared.photos.limits import MAX_BYTES

MAX_JSON_BYTES = 64 * 2**10
MAX_BYTES_IN_FLIGHT = 3 * MAX_BYTES
# Slower than any network that a phone could use.
MIN_BYTES_A_SECOND = 4 * 2**10


class BodyLimitMiddleware:
    """Starlette's own limit answers in plain text, and does not bound what all uploads hold together."""

    def __init__(self, app: ASGIApp, patience: float) -> None:
        self._app = app
        self._patience = patience
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = MAX_BYTES if scope["path"].endswith("/v1/predictions") else MAX_JSON_BYTES
        declared = int(Headers(scope=scope).get("content-length", 0))
        received, complete, start = 0, False, time.monotonic()

        async def counted() -> Message:
            nonlocal received, complete
            if complete:
                return await receive()
            _check_size(declared, limit)
            behind = time.monotonic() - start - received / MIN_BYTES_A_SECOND
            try:
                async with asyncio.timeout(self._patience - max(0, behind)):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The upload is too slow. Send it again.", {"Connection": "close"}) from None
            count = len(message.get("body", b""))
            received, complete = received + count, not message.get("more_body")
            self._in_flight += count
            _check_size(received, limit)
            # Large uploads are the ones turned away, so that they cannot crowd out a phone's shrunk photo.
            if self._in_flight > MAX_BYTES_IN_FLIGHT * (1 if received > 2**20 else 2):
                raise HTTPException(503, "Too many uploads are under way. Try again shortly.", {"Retry-After": "2"})
            return message

        try:
            await self._app(scope, counted, send)
        finally:
            self._in_flight -= received


def _check_size(count: int, limit: int) -> None:
    if count > limit:
        size = f"{limit // 2**20} MB" if limit >= 2**20 else f"{limit // 2**10} KB"
        raise HTTPException(413, f"The request is larger than {size}. Send a smaller one.")
