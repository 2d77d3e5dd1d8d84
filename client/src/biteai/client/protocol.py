"""The service's HTTP API as functions that build requests and parse replies. Nothing here does I/O."""

import json
import random
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from biteai.shared import errors
from biteai.shared.errors import BiteAIError, InvalidFieldError, UnavailableError
from biteai.shared.schemas.predictions import PredictionOptions
from biteai.shared.schemas.problems import Problem
from biteai.shared.schemas.review import Review, SubmissionFilter
from biteai.shared.schemas.settings import ServedFile

Attempt = httpx.Response | httpx.RequestError

LONGEST_WAIT = 60
_GATEWAY_FAILURES = (502, 503, 504)
_WORTH_RETRYING = (429, *_GATEWAY_FAILURES)
_ERRORS = {
    kind.code: kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, BiteAIError)
}


class UnreachableError(UnavailableError):
    """The network failed, or a gateway could not reach the service."""


@dataclass(frozen=True)
class Requests:
    """The requests for the service at `url`."""

    url: str
    timeout: float
    api_key: str | None = field(repr=False)
    reviewer_token: str | None = field(repr=False)

    def settings(self, etag: str | None) -> httpx.Request:
        return self._build("GET", "/v1/settings", headers={"If-None-Match": etag} if etag else {})

    def model_file(self, file: ServedFile) -> httpx.Request:
        return self._build("GET", "/" + file.url.lstrip("/"))

    def prediction(self, jpeg: bytes, options: PredictionOptions, install_id: str, key: str) -> httpx.Request:
        fields = options.model_dump(exclude_defaults=True)
        return self._build(
            "POST",
            "/v1/predictions",
            data={name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()},
            files={"file": ("photo.jpg", jpeg, "image/jpeg")},
            headers={"X-Install-Id": install_id, "Idempotency-Key": key, **_bearer(self.api_key)},
        )

    def withdrawal(self, prediction_id: str, delete_token: str) -> httpx.Request:
        return self._build("DELETE", f"/v1/predictions/{prediction_id}", headers=_bearer(delete_token))

    def submissions(self, wanted: SubmissionFilter) -> httpx.Request:
        return self._admin("GET", "submissions", params=wanted.model_dump(exclude_none=True))

    def submission_photo(self, submission_id: str) -> httpx.Request:
        return self._admin("GET", f"submissions/{quote(submission_id, safe='')}/photo")

    def review(self, submission_id: str, review: Review | None, etag: str | None) -> httpx.Request:
        """No `review` takes the last one back."""
        path = f"submissions/{quote(submission_id, safe='')}/review"
        request = self._admin("PUT" if review else "DELETE", path, json=review and review.model_dump(exclude_none=True))
        request.headers.update({"If-Match": etag} if etag else {})
        return request

    def stats(self) -> httpx.Request:
        return self._admin("GET", "stats")

    def _admin(self, method: str, path: str, **parts: Any) -> httpx.Request:
        return self._build(method, f"/v1/admin/{path}", headers=_bearer(self.reviewer_token), **parts)

    def _build(self, method: str, path: str, **parts: Any) -> httpx.Request:
        timeout = httpx.Timeout(self.timeout, connect=min(self.timeout, 5))
        request = httpx.Request(method, self.url + path, extensions={"timeout": timeout.as_dict()}, **parts)
        request.read()  # one write to the socket, and the same bytes on a retry
        return request


def server_url(typed: str) -> str:
    url = typed.strip().rstrip("/")
    url = url if "://" in url else f"http://{url}"
    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url)).scheme in ("http", "https") and parsed.host:
            return url
    raise InvalidFieldError(f"{typed!r} is not a server's address. It should look like http://localhost:8000.")


def parse[Body: BaseModel](kind: type[Body], response: httpx.Response) -> Body:
    try:
        return kind.model_validate_json(checked(response).content)
    except ValidationError as error:
        raise UnavailableError("The server's reply is not a BiteAI reply. Check its address.") from error


def checked(response: httpx.Response) -> httpx.Response:
    """Raises the error that the reply describes, if it describes one."""
    if response.is_success:
        return response
    if (problem := _problem(response)) is None:
        url = response.url.copy_with(userinfo=b"")
        detail = f"{url} answered {response.status_code} {response.reason_phrase}. Check the server's address."
        kind = UnreachableError if response.status_code in _GATEWAY_FAILURES else UnavailableError
        raise kind(detail, retry_after=_retry_after(response))
    error = _ERRORS.get(problem.code, BiteAIError)(problem.detail, retry_after=_retry_after(response))
    error.code, error.status, error.advice = problem.code, problem.status, problem.advice
    raise error


def last_response(attempts: list[Attempt]) -> httpx.Response:
    if isinstance(last := attempts[-1], httpx.Response):
        return last
    cause = str(last).rstrip(".") or type(last).__name__
    raise UnreachableError(f"Cannot reach {last.request.url.netloc.decode()}: {cause}.") from last


def retry_wait(attempts: list[Attempt], retries: int) -> float | None:
    """Seconds to wait before sending the request again, or None if there is to be no other attempt."""
    wait = min(0.125 * 2 ** min(len(attempts), 10), LONGEST_WAIT)
    if isinstance(last := attempts[-1], httpx.Response):
        wait = _retry_after(last) or wait
        if last.status_code not in _WORTH_RETRYING or wait > LONGEST_WAIT:
            return None
    return wait * random.uniform(1, 1.25) if len(attempts) <= retries else None


def was_turned_away(attempt: Attempt) -> bool:
    """Whether the service certainly did not act on it. A gateway's 5xx proves nothing."""
    if isinstance(attempt, httpx.RequestError):
        return isinstance(attempt, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout | httpx.ProxyError)
    return 300 <= attempt.status_code < 500 or (attempt.status_code == 503 and _problem(attempt) is not None)


def _problem(response: httpx.Response) -> Problem | None:
    with suppress(ValidationError):
        return Problem.model_validate_json(response.content)
    return None


def _retry_after(response: httpx.Response) -> int | None:
    header = response.headers.get("Retry-After", "")
    return int(header) if header.isdecimal() else None


def _bearer(token: str | None) -> dict[str, str]:
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InvalidFieldError("The API key or token has a character that none can have. Copy it again.")
    return {"Authorization": f"Bearer {token}"} if token else {}
