"""One HTTP exchange, with retries, written without I/O: a flow yields a request to send, or seconds to wait."""

import random
from collections.abc import Generator
from contextlib import suppress
from typing import TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from biteai.shared import errors
from biteai.shared.errors import BiteAIError, UnavailableError
from biteai.shared.schemas.problems import Problem

Result = TypeVar("Result")
Body = TypeVar("Body", bound=BaseModel)
Step = httpx.Request | float
Reply = httpx.Response | httpx.RequestError | None
Flow = Generator[Step, Reply, Result]

LONGEST_WAIT = 60
_WORTH_RETRYING = (429, 502, 503, 504)
_ERRORS = {
    kind.code: kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, BiteAIError)
}


def exchange(request: httpx.Request, retries: int) -> Flow[httpx.Response]:
    attempt = 0
    while True:
        reply = yield request
        if isinstance(reply, httpx.Response):
            if reply.is_success or reply.status_code == 304:
                return reply
            error, hopeless = _error_from(reply), reply.status_code not in _WORTH_RETRYING
        else:
            error, hopeless = UnavailableError(f"Cannot reach {request.url.netloc.decode()}: {reply}."), False
        wait = error.retry_after or 0.25 * 2**attempt
        if hopeless or attempt >= retries or wait > LONGEST_WAIT:
            raise error
        attempt += 1
        yield wait * random.uniform(1, 1.25)


def parse(kind: type[Body], content: bytes) -> Body:
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise UnavailableError("The server's reply is not a BiteAI reply. Check its address.") from error


def _error_from(response: httpx.Response) -> BiteAIError:
    header = response.headers.get("Retry-After", "")
    retry_after = int(header) if header.isdecimal() else None
    with suppress(ValidationError):
        problem = Problem.model_validate_json(response.content)
        error = _ERRORS.get(problem.code, BiteAIError)(problem.detail, retry_after=retry_after)
        error.code, error.status, error.advice = problem.code, problem.status, problem.advice
        return error
    detail = f"{response.url} answered {response.status_code} {response.reason_phrase}. Check the server's address."
    return UnavailableError(detail, retry_after=retry_after)
