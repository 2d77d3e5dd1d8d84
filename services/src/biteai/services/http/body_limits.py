"""Counts request bodies as they arrive, before anything parses them."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biteai.services.http.admission import network_of
from biteai.shared.photos.limits import MAX_BYTES

MAX_JSON_BYTES = 64 * 2**10
MAX_BYTES_IN_FLIGHT = 3 * MAX_BYTES
# Slower than any network that a phone could use.
MIN_BYTES_A_SECOND = 4 * 2**10
# An upload that has run for longer gives way to the same caller's next one, who may be another person behind a proxy.
SLOW_SECONDS = 2


@dataclass(eq=False)
class _Body:
    client: tuple[str, int] | None
    start: float = field(default_factory=time.monotonic)
    received: int = 0
    complete: bool = False
    displaced: bool = False
    # Set while it waits for more bytes.
    timeout: asyncio.Timeout | None = None


class BodyLimitMiddleware:
    """Starlette's own limit answers in plain text, and does not bound what all uploads hold together."""

    def __init__(self, app: ASGIApp, patience: float) -> None:
        self._app = app
        self._patience = patience
        self._bodies: set[_Body] = set()
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = MAX_BYTES if scope["path"].endswith("/v1/predictions") else MAX_JSON_BYTES
        body = _Body(scope.get("client"))

        async def counted() -> Message:
            if body.complete:
                return await receive()
            if not body.received:
                _check_headers(scope, limit)
            message = await self._next(body, receive)
            count = len(message.get("body", b""))
            body.received, body.complete = body.received + count, not message.get("more_body")
            self._in_flight += count
            _check_size(body.received, limit)
            # Large uploads are the ones turned away, so that they cannot crowd out a phone's shrunk photo.
            while self._in_flight > MAX_BYTES_IN_FLIGHT * (1 if body.received > 2**20 else 2):
                self._displace_another(body)
            return message

        self._bodies.add(body)
        try:
            await self._app(scope, counted, send)
        finally:
            self._release(body)

    async def _next(self, body: _Body, receive: Receive) -> Message:
        behind = time.monotonic() - body.start - body.received / MIN_BYTES_A_SECOND
        try:
            async with asyncio.timeout(self._patience - max(0, behind)) as body.timeout:
                message = await receive()
        except TimeoutError:
            if not body.displaced:
                raise HTTPException(408, "The upload is too slow. Send it again.", {"Connection": "close"}) from None
        finally:
            body.timeout = None
        if body.displaced:
            raise _crowded()
        return message

    def _displace_another(self, body: _Body) -> None:
        """Ends an unfinished upload of whoever holds the most, or refuses `body` if that is its own caller."""
        callers = {other: network_of(other.client) for other in self._bodies}
        held: Counter[str] = Counter()
        for other, caller in callers.items():
            held[caller] += other.received
        own, slow = callers[body], min(body.start, time.monotonic() - SLOW_SECONDS)
        rivals = [
            other
            for other, caller in callers.items()
            if other.received
            and not other.complete
            and (other.start < slow if caller == own else held[caller] > held[own])
        ]
        if not rivals:
            raise _crowded()
        loser = max(rivals, key=lambda other: (held[callers[other]], other.received))
        loser.displaced = True
        self._release(loser)
        if loser.timeout and not loser.timeout.expired():
            loser.timeout.reschedule(0)

    def _release(self, body: _Body) -> None:
        if body in self._bodies:
            self._bodies.remove(body)
            self._in_flight -= body.received


def _crowded() -> HTTPException:
    return HTTPException(503, "Too many uploads are under way. Try again shortly.", {"Retry-After": "2"})


def _check_headers(scope: Scope, limit: int) -> None:
    for name, value in scope["headers"]:
        if name == b"content-length":
            _check_size(int(value), limit)
        elif name in (b"content-encoding", b"transfer-encoding"):
            # Some clients name a character set here, which is no compression.
            for coding in value.decode("latin-1").lower().replace(",", " ").split():
                if coding not in ("identity", "chunked", "utf-8", "binary"):
                    detail = f"The request's body is encoded as {coding}. Send it uncompressed."
                    raise HTTPException(415, detail, {"Accept-Encoding": "identity"})


def _check_size(count: int, limit: int) -> None:
    if count > limit:
        size = f"{limit // 2**20} MB" if limit >= 2**20 else f"{limit // 2**10} KB"
        raise HTTPException(413, f"The request is larger than {size}. Send a smaller one.")
