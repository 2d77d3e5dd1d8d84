"""Gives each request an id, a line in the log and a count in the metrics."""

import logging
import secrets
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biteai.services.http.problems import explain, problem_of
from biteai.services.observability.logs import request_id
from biteai.services.observability.metrics import Metrics

_POLLED = ("/healthz", "/readyz", "/metrics")
_log = logging.getLogger("biteai.requests")


class RequestLogMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status, own_id = time.perf_counter(), 0, secrets.token_hex(8)
        request_id.set(own_id)

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", own_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, stamped)
        except Exception as error:
            response = problem_of(explain(error))
            if not status:
                await response(scope, receive, stamped)
        seconds, route = time.perf_counter() - start, _route(scope)
        self._metrics.requests(route, status).inc()
        self._metrics.latency(route).observe(seconds)
        if route not in _POLLED:
            fields = {"method": scope["method"], "route": route, "status": status, "ms": round(seconds * 1000, 1)}
            _log.info("request", extra={"fields": fields})


def _route(scope: Scope) -> str:
    """The template and never the path, which may hold an id or whatever a caller typed."""
    return str(route.path) if (route := scope.get("route")) else "other"
