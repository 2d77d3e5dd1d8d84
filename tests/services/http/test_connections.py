"""What happens below the app, on a real socket."""

import http.client
import json
import socket
import time
from contextlib import ExitStack

import pytest

from tests.support.processes import raw_upload, serving

H2C = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQAAP__\r\n"


def reply_on(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())


def test_endless_headers_are_refused(service):
    with service.connect() as caller:
        caller.sendall(b"GET /healthz HTTP/1.1\r\nX-Long: " + b"a" * 66_000)
        assert b" 400 " in caller.recv(100)


@pytest.mark.parametrize("sent", ["at once", "headers first", "chunked"])
def test_an_offer_of_http2_is_declined_and_the_body_read(service, bite, sent):
    head, body = raw_upload(bite, answers='{"trouble_breathing": true}').split(b"\r\n\r\n", 1)
    if sent == "chunked":
        head = head.replace(b"content-length: %d" % len(body), b"transfer-encoding: chunked")
        body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
    head += b"\r\n" + H2C + b"\r\n"
    with service.connect() as caller:
        # Java makes the offer again with every request.
        for _ in range(2):
            for piece in [head, body] if sent == "headers first" else [head + body]:
                caller.sendall(piece)
                time.sleep(0.05)
            status, result = reply_on(caller)
            assert (status, result["advice"]["urgency"]) == (200, "emergency")


def test_a_request_for_a_tunnel_is_refused(service):
    with service.connect() as caller:
        caller.sendall(b"CONNECT 127.0.0.1:%d HTTP/1.1\r\nHost: x\r\n\r\n" % service.base_url.port)
        assert b" 400 " in caller.recv(100)


@pytest.mark.slow
def test_one_caller_s_sockets_cannot_lock_others_out(tmp_path, bite):
    resource = pytest.importorskip("resource")
    with serving(tmp_path, wait=False) as server, ExitStack() as stack:
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (200, 200))
        server.wait_until_ready()
        request, address = raw_upload(bite, contribute=True), ("127.0.0.1", server.base_url.port)
        patient = stack.enter_context(server.connect())
        patient.sendall(request[:500])
        for number in range(400):
            crowd = stack.enter_context(socket.create_connection(address, source_address=("127.0.0.2", 0)))
            crowd.sendall(request[: number % 2 * 500])
            if number % 20 == 0:
                assert server.get("/healthz").is_success
        patient.sendall(request[500:])
        assert reply_on(patient)[1]["stored"]
        # Behind a proxy, everyone has the crowd's address.
        with socket.create_connection(address, 30, ("127.0.0.2", 0)) as neighbour:
            neighbour.sendall(request)
            assert reply_on(neighbour)[1]["stored"]
