"""Limits on what is sent slowly, or without end. They need a real socket."""

import select
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from biteai.services.http.body_limits import SLOW_SECONDS
from biteai.shared.photos.limits import MAX_BYTES
from tests.support.api import assert_problem
from tests.support.processes import raw_upload, require, serving


def test_a_declared_size_is_refused_before_the_body_is_sent(service):
    head = "POST /v1/predictions HTTP/1.1\r\nHost: x\r\nContent-Type: multipart/form-data; boundary=x\r\n"
    with service.connect() as connection:
        connection.sendall(f"{head}Content-Length: {2**30}\r\n\r\n".encode())
        assert b" 413 " in connection.recv(100)


def test_a_chunked_upload_is_counted_and_never_touches_the_disk(service):
    descriptors = Path(f"/proc/{service.process.pid}/fd")
    require(descriptors.exists(), "/proc")
    temporary_files = []

    def body():
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        for megabyte in range(66):
            yield bytes(2**20)
            if megabyte == 40:
                temporary_files.extend(link for link in descriptors.iterdir() if "(deleted)" in str(link.resolve()))

    response = service.post(
        "/v1/predictions", content=body(), headers={"Content-Type": "multipart/form-data; boundary=x"}
    )
    assert_problem(response, 413, "too_large", "64 MB")
    assert not temporary_files


def test_a_dripping_upload_times_out_and_blocks_nobody(tmp_path, bite):
    with serving(tmp_path, env={"BITEAI_UPLOAD_TIMEOUT": "1"}) as server, server.connect() as caller:
        request = raw_upload(bite)
        caller.sendall(request[:400])
        assert server.predict(bite).is_success
        for byte in request[400:410]:
            time.sleep(0.2)
            if server.metric("biteai_requests_total", status="408"):
                break
            caller.sendall(bytes([byte]))
        assert b" 408 " in caller.recv(100)


@pytest.mark.parametrize(("newcomer", "after"), [("127.0.0.3", 0), ("127.0.0.2", SLOW_SECONDS)], ids=["other", "same"])
def test_slow_large_uploads_give_way(service, bite, newcomer, after):
    def connect(address):
        return stack.enter_context(socket.create_connection(("127.0.0.1", service.base_url.port), 30, (address, 0)))

    head = b"POST /v1/predictions HTTP/1.1\r\nHost: x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
    with ExitStack() as stack:
        stalled = [connect("127.0.0.2") for _ in range(3)]
        for connection in stalled:
            connection.sendall(head % MAX_BYTES + bytes(MAX_BYTES - 1))
        time.sleep(after)
        photo, caller = bite + bytes(24 * 2**20), connect(newcomer)
        caller.sendall(head % len(photo) + photo)
        assert b" 200 " in caller.recv(100)
        [displaced] = select.select(stalled, [], [], 30)[0]
        assert b" 503 " in displaced.recv(100)
