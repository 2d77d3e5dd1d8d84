"""What only a real server shows: workers, signals, its log and its proxy."""

import errno
import http.client
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from biteai.services.config import Config
from tests.support.pictures import saved, skin
from tests.support.processes import eventually, raw_upload, serving

ONE_CORE = {"LOKY_MAX_CPU_COUNT": "1"}


@pytest.fixture(scope="module")
def slow_photo():
    """Few bytes, and long to decode."""
    return saved(skin().resize((5000, 5000)), progressive=True, quality=40)


@pytest.mark.slow
def test_metrics_add_up_across_workers(tmp_path, bite):
    with serving(tmp_path, "--workers", 2) as server:
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda _: server.predict(bite, {"Connection": "close"}), range(30)))
        server.predict(b"text")
        for _ in range(6):
            server.headers["Connection"] = "close"
            assert server.metric("biteai_predictions_total", model="teacher") == 30
        assert server.metric("biteai_stage_seconds_count", stage="classify") == 30
        assert server.metric("biteai_requests_total", route="/v1/predictions", status="415") == 1
        assert server.metric("biteai_queue_depth") == 0


@pytest.mark.slow
def test_a_stop_closes_the_port_while_workers_finish(tmp_path, bite):
    def refuses():
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", server.base_url.port)) == errno.ECONNREFUSED

    env = {"BITEAI_UPLOAD_TIMEOUT": "60"}
    with serving(tmp_path, "--workers", 2, env=env) as server, server.connect() as unfinished:
        request = raw_upload(bite).replace(b"\r\n\r\n", b"\r\nExpect: 100-continue\r\n\r\n", 1)
        unfinished.sendall(request[:500])
        assert b" 100 " in unfinished.recv(100)
        server.process.terminate()
        eventually(refuses, 20)
        unfinished.sendall(request[500:])
        assert b" 200 " in unfinished.recv(100)


@pytest.mark.slow
def test_an_idle_connection_outlasts_uvicorn_s_five_seconds(service):
    assert Config().keep_alive > 60
    with service.connect() as caller:
        for pause in (0, 5.5):
            time.sleep(pause)
            caller.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
            with http.client.HTTPResponse(caller) as response:
                response.begin()
                assert b"ok" in response.read()


def test_the_log_has_request_ids_and_nothing_personal(tmp_path, bite):
    with serving(tmp_path) as server:
        reply = server.predict(bite, {"X-Install-Id": "my-install"}, answers='{"fever": true}', contribute=True)
        result = reply.json()
        server.withdraw(result["id"], result["delete_token"])
        server.get("/my-name")
        eventually(lambda: '"status": 404' in server.process.log())
        _, log = server.process.log().split("\n", 1)
    lines = [json.loads(line) for line in log.splitlines()]
    assert lines[0]["request_id"] == reply.headers["X-Request-Id"]
    assert [line["route"] for line in lines] == ["/v1/predictions", "/v1/predictions/{id}", "other"]
    for secret in ("127.0.0.1", "my-install", "my-name", "fever", result["id"], result["shortlist"][0]):
        assert secret not in log


def test_a_forwarded_address_is_not_believed_by_default(tmp_path):
    with serving(tmp_path, env={"BITEAI_RATE_LIMIT": "1/hour"}) as server:
        replies = [server.get("/v1/settings", headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(2)]
    assert [reply.status_code for reply in replies] == [200, 429]


def test_behind_a_trusted_proxy_the_caller_is_the_address_that_it_added(tmp_path):
    with serving(tmp_path, env={"BITEAI_RATE_LIMIT": "1/hour", "BITEAI_TRUSTED_PROXIES": "127.0.0.1"}) as server:
        callers = ["192.0.2.1", "192.0.2.2", "192.0.2.9, 192.0.2.1", "2001:db8::1", "2001:db8::2"]
        replies = [server.get("/v1/settings", headers={"X-Forwarded-For": caller}) for caller in callers]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 200, 429]


@pytest.mark.slow
def test_a_stop_finishes_accepted_work(tmp_path, slow_photo):
    with serving(tmp_path, env=ONE_CORE) as server, ExitStack() as stack:
        callers = [stack.enter_context(server.connect()) for _ in range(6)]
        for caller in callers:
            caller.sendall(raw_upload(slow_photo, contribute=True))
        eventually(lambda: server.metric("biteai_stage_seconds_count", stage="upload") == 6)
        server.process.send_signal(signal.SIGTERM)
        for caller in callers:
            assert b'"stored":true' in b"".join(iter(lambda caller=caller: caller.recv(2**16), b""))
        server.process.wait(30)
        with pytest.raises(httpx.ConnectError):
            server.get("/healthz")


@pytest.mark.slow
def test_a_full_queue_sheds_load_drops_the_abandoned_and_recovers(tmp_path, slow_photo, bite):
    with serving(tmp_path, env=ONE_CORE) as server:
        with ExitStack() as stack:
            request = raw_upload(slow_photo)
            callers = [stack.enter_context(server.connect()) for _ in range(60)]
            # The last bytes arrive together, so the queue fills however fast the machine is.
            for part in (request[:-10], request[-10:]):
                for caller in callers:
                    caller.sendall(part)
            refusal = next(reply for caller in callers[::-1] if b" 503 " in (reply := caller.recv(2**16))[:16])
            assert b"retry-after: 1" in refusal and server.get("/healthz").is_success
        eventually(lambda: server.metric("biteai_queue_depth") == 0)
        assert server.metric("biteai_requests_total", status="499") > 0
        assert server.metric("biteai_stage_seconds_count", stage="classify") < 32
        assert server.predict(bite).is_success
