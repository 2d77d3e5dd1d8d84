"""Every failure leaves as RFC 9457 problem details."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from biteai.services.observability.logs import request_id
from biteai.shared.errors import BiteAIError, InvalidFieldError, OutOfResourcesError, describe
from biteai.shared.schemas.problems import Problem

MEDIA_TYPE = "application/problem+json"
_CODES = {
    400: "bad_request",
    404: "not_found",
    405: "method_not_allowed",
    408: "timeout",
    413: "too_large",
    415: "unsupported_encoding",
    503: "busy",
}
# ONNX Runtime and Python's threads say this only in words.
_SHORTAGES = ("bad_alloc", "bad allocation", "Failed to allocate memory", "can't start new thread")
_log = logging.getLogger("biteai.requests")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def install_problem_handlers(app: FastAPI) -> None:
    @app.exception_handler(BiteAIError)
    async def known(_: Request, error: BiteAIError) -> Response:
        return problem_of(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem_of(InvalidFieldError(describe(error)))

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return problem_of(explain(error))

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, __: ClientDisconnect) -> Response:
        # Nobody receives this. The log and the metrics show it as 499, as proxies do.
        return Response(status_code=499)


@contextmanager
def explaining() -> Iterator[None]:
    """Makes every failure a `BiteAIError`, which can carry advice."""
    try:
        yield
    except BiteAIError, ClientDisconnect:
        raise
    except Exception as error:
        raise explain(error) from error


def explain(cause: Exception) -> BiteAIError:
    """What a caller is told about an exception that is not ours."""
    where = f"the cause is in its log, under {request_id.get()}"
    if isinstance(cause, HTTPException):
        error = BiteAIError(cause.detail)
        error.status, error.code = cause.status_code, _CODES.get(cause.status_code, "error")
    elif isinstance(cause, MemoryError | OSError) or any(words in str(cause) for words in _SHORTAGES):
        error = OutOfResourcesError(f"The service cannot do this just now. Try again; {where}.", retry_after=5)
    else:
        error = BiteAIError(f"The service failed. Try again; {where}.")
        error.code = "internal"
    error.__cause__ = cause
    return error


def problem_of(error: BiteAIError) -> Response:
    if error.status == 500 or isinstance(error, OutOfResourcesError):
        _log.error("The request failed", exc_info=error.__cause__ or error)
    headers = dict(error.__cause__.headers or {}) if isinstance(error.__cause__, HTTPException) else {}
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if error.retry_after:
        headers["Retry-After"] = str(error.retry_after)
    # A detail can quote a field name, and JSON can spell names that UTF-8 cannot.
    detail = error.detail[:1000].encode(errors="replace").decode()
    title = HTTPStatus(error.status).phrase
    body = Problem(title=title, status=error.status, code=error.code, detail=detail, advice=error.advice)
    return Response(body.model_dump_json(), error.status, headers, MEDIA_TYPE)
