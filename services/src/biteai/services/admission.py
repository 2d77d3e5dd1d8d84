"""Turns a request away before its body is read: too many from one caller, no API key, or no room."""

import ipaddress
import math
import time
from contextlib import suppress

import limits
from fastapi.security.utils import get_authorization_scheme_param
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from biteai.services.config import Config
from biteai.services.predictor import Predictor
from biteai.services.problems import problem_of
from biteai.services.store.records import digest
from biteai.shared.errors import BiteAIError, RateLimitedError, UnauthorizedError

# Each has an allowance of its own, so that photos cannot use up a person's advice.
_RESOURCES = ("predictions", "advice", "settings", "models", "admin")


class Admission:
    def __init__(self, app: ASGIApp, config: Config, predictor: Predictor) -> None:
        self._app = app
        self._predictor = predictor
        # Digests are compared, so that the time taken says nothing about a key.
        self._keys = {digest(key.get_secret_value()) for key in config.api_keys}
        self._limit = config.allowance
        self._limiter = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] == "http" and scope["path"].startswith("/v1/"):
                self._admit(scope, scope["path"].split("/")[2])
        except BiteAIError as error:
            return await problem_of(error)(scope, receive, send)
        return await self._app(scope, receive, send)

    def _admit(self, scope: Scope, resource: str) -> None:
        key = self._valid_key(scope) if self._keys else None
        if self._limit and resource in _RESOURCES:
            allowance = self._limit, resource, key or _network(scope)
            if not self._limiter.hit(*allowance):
                wait = max(1, math.ceil(self._limiter.get_window_stats(*allowance).reset_time - time.time()))
                raise RateLimitedError(f"The limit is {self._limit}. Try again in {wait} s.", retry_after=wait)
        if resource == "predictions" and scope["method"] == "POST":
            if self._keys and key is None:
                raise UnauthorizedError("This service needs an API key. Send it as `Authorization: Bearer KEY`.")
            self._predictor.check_room()

    def _valid_key(self, scope: Scope) -> str | None:
        scheme, key = get_authorization_scheme_param(Headers(scope=scope).get("authorization"))
        hashed = digest(key.strip())
        return hashed if scheme.lower() == "bearer" and hashed in self._keys else None


def _network(scope: Scope) -> str:
    """One IPv6 caller holds a whole /64."""
    host = str((scope.get("client") or [""])[0])
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        return str(address.ipv4_mapped or int(address) >> 64)
    return host
