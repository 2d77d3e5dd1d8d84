"""A reverse proxy that serves a test's own app under /biteai/, records what passes, and can fail like a network."""

import json
import threading
from contextlib import suppress
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PREFIX = "/biteai"
UPLOAD = "POST /v1/predictions"
_NOT_PASSED_ON = {"connection", "content-length", "date", "server", "transfer-encoding"}


class Exchange:
    def __init__(self, api, method, path, headers, body):
        self.api, self.method, self.path, self.headers, self.body = api, method, path, headers, body
        self.name = f"{method} {path}"

    def forward(self, plain=False):
        """Status, headers and body. `plain` asks for a whole, uncompressed reply, to change."""
        headers = {} if plain and self.method == "GET" else self.headers
        headers = headers | ({"accept-encoding": "identity"} if plain else {})
        with self.api.stream(self.method, self.path, headers=headers, content=self.body) as reply:
            return reply.status_code, dict(reply.headers), b"".join(reply.iter_raw())

    @property
    def fields(self):
        form = message_from_bytes(f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode() + self.body)
        parts = form.get_payload()
        return {part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in parts}


def unreachable(exchange):
    return None


def reply_lost(exchange):
    exchange.forward()


def refusing(status, code=None):
    body = json.dumps({"code": code, "detail": "No."}).encode() if code else b"<h1>A proxy's own page</h1>"
    return lambda exchange: (status, {}, body)


def editing(edit):
    def rule(exchange):
        status, headers, body = exchange.forward(plain=True)
        return status, {name: value for name, value in headers.items() if name != "etag"}, edit(body)

    return rule


def changing(**fields):
    return editing(lambda body: json.dumps(json.loads(body) | fields).encode())


class Held:
    """Requests wait until `release`, and then follow `rule`."""

    def __init__(self, rule=Exchange.forward):
        self._rule, self._released = rule, threading.Event()

    def __call__(self, exchange):
        self._released.wait(120)
        return self._rule(exchange)

    def release(self):
        self._released.set()


class Proxy(ThreadingHTTPServer):
    """`rules` maps a part of "METHOD /path" to what happens instead of forwarding. The last that fits wins."""

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api, self.rules, self.exchanges, self.sizes = api, {}, [], {}
        self.url = f"http://127.0.0.1:{self.server_port}{PREFIX}/"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def uploads(self):
        return [exchange.fields for exchange in self.exchanges if exchange.name == UPLOAD]

    def close(self):
        held = [rule for rule in self.rules.values() if isinstance(rule, Held)]
        self.rules = {"": unreachable}
        for rule in held:
            rule.release()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle_one_request(self):
        with suppress(ConnectionError):  # the browser has moved on
            super().handle_one_request()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.path.startswith(f"{PREFIX}/"):
            return self.send_error(404)
        headers = {name.lower(): value for name, value in self.headers.items()}
        exchange = Exchange(self.server.api, self.command, self.path.removeprefix(PREFIX), headers, body)
        self.server.exchanges.append(exchange)
        rules = [rule for part, rule in list(self.server.rules.items()) if part in exchange.name]
        if reply := (rules[-1] if rules else Exchange.forward)(exchange):
            status, headers, body = reply
            self.server.sizes.setdefault(exchange.path, len(body))
            self.send_response(status)
            for name in headers.keys() - _NOT_PASSED_ON:
                self.send_header(name, headers[name])
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)
        return None

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass
