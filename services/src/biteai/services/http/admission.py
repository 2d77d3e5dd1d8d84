"""API keys and rate limits. Routes call these before they read a body."""

import ipaddress
import math
import time
from contextlib import suppress

import limits
from fastapi import Request
from fastapi.security.utils import get_authorization_scheme_param

from biteai.services.config import Config
from biteai.shared.errors import RateLimitedError, UnauthorizedError
from biteai.shared.withdrawal import sha256_hex


class Admission:
    def __init__(self, config: Config) -> None:
        # Digests are compared, so that the time taken says nothing about a key.
        self._keys = {sha256_hex(key.get_secret_value()) for key in config.api_keys}
        self._limit, self._donation_limit = config.allowance, config.donation_allowance
        self._limiter = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())

    def check_api_key(self, request: Request) -> None:
        if self._keys and self._valid_key(request) is None:
            raise UnauthorizedError("This service needs an API key. Send it as `Authorization: Bearer KEY`.")

    def check_rate_limit(self, request: Request, resource: str) -> None:
        """Each resource has an allowance of its own, so that photos cannot use up a person's advice."""
        if self._limit is None:
            return
        allowance = self._limit, resource, self._caller(request)
        if not self._limiter.hit(*allowance):
            wait = max(1, math.ceil(self._limiter.get_window_stats(*allowance).reset_time - time.time()))
            raise RateLimitedError(f"The limit is {self._limit}. Try again in {wait} s.", retry_after=wait)

    def take_donation(self, request: Request) -> bool:
        """Counts one more kept photo against its sender. False if that would be too many."""
        limit = self._donation_limit
        return limit is None or self._limiter.hit(limit, "donations", self._caller(request))

    def _caller(self, request: Request) -> str:
        return self._valid_key(request) or network_of(request.client)

    def _valid_key(self, request: Request) -> str | None:
        scheme, key = get_authorization_scheme_param(request.headers.get("authorization"))
        hashed = sha256_hex(key.strip()) if scheme.lower() == "bearer" else None
        return hashed if hashed in self._keys else None


def network_of(client: tuple[str, int] | None) -> str:
    """One IPv6 caller holds a whole /64."""
    host = client[0] if client else ""
    if ":" in host:
        with suppress(ValueError):
            address = ipaddress.IPv6Address(host)
            return str(address.ipv4_mapped or int(address) >> 64)
    return host
