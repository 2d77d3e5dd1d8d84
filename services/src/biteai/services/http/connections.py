"""What uvicorn leaves unbounded or undone: the time and size of headers, one caller's share of the sockets, and the
body of a request that offers an upgrade.
"""

import asyncio
import sys
from functools import cache
from typing import ClassVar

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from biteai.services.http.admission import network_of

HEADER_SECONDS = 20
MAX_HEADER_BYTES = 64 * 2**10
MAX_CONNECTIONS = 8192


@cache
def connection_limit() -> int:
    """Half of the file handles. The rest are for the store, for files being served and for a burst of new sockets."""
    if sys.platform == "win32":
        return 400  # select() takes 512
    import resource

    wanted, (soft, hard) = MAX_CONNECTIONS * 2, resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        # macOS allows no more than 10,240, whatever its hard limit says.
        soft = min(wanted if hard < 0 else hard, 10_240 if sys.platform == "darwin" else wanted)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    return min(MAX_CONNECTIONS, soft // 2) if soft > 0 else MAX_CONNECTIONS


class BoundedProtocol(HttpToolsProtocol):
    # Each caller's connections in this process, oldest first.
    _by_caller: ClassVar[dict[str, dict[BoundedProtocol, None]]] = {}
    _deadline: asyncio.TimerHandle | None = None
    _header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_headers()
        self._caller = network_of(self.client)
        self._by_caller.setdefault(self._caller, {})[self] = None
        if len(self.connections) > connection_limit():
            # The greediest caller loses the oldest connection on which we are waiting for it.
            crowd = max(self._by_caller.values(), key=len)
            loser = next((other for other in crowd if other._awaits_caller()), self)
            loser._forget()
            loser.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        self._forget()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._unset_keepalive_if_required()
        # Also for what trickles in after an early refusal.
        if self.cycle is None or self.cycle.response_complete:
            self._await_headers()
        self._header_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("The request is not valid HTTP.")
        if self._header_bytes > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too large.")

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._stop_waiting()
            self._header_bytes = 0
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _parse(self, data: bytes | memoryview) -> None:
        """Java's HttpClient offers HTTP/2, and the parser then skips the body. So it reads that request again."""
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                kept = [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
                if len(kept) == len(self.headers):
                    raise httptools.HttpParserError("CONNECT is for proxies") from None
                first = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
                data = b"\r\n".join([first, *kept, b"", data[upgrade.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _awaits_caller(self) -> bool:
        return self.cycle is None or self.cycle.response_complete or self.cycle.more_body or self.flow.write_paused

    def _forget(self) -> None:
        self.connections.discard(self)
        own = self._by_caller.get(self._caller, {})
        own.pop(self, None)
        if not own:
            self._by_caller.pop(self._caller, None)

    def _await_headers(self) -> None:
        self._deadline = self._deadline or self.loop.call_later(HEADER_SECONDS, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = None
