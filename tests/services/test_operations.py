import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from biteai.client import BiteAIError, Client
from biteai.services.config import Config
from tests.support.pictures import saved, skin
from tests.support.processes import bearer, eventually, raw_upload, serving, succeed

ONE_CORE = {"LOKY_MAX_CPU_COUNT": "1"}


@pytest.fixture(scope="module")
def slow_photo():
    """Few bytes, and long to decode."""
    return saved(skin().resize((5000, 5000)), progressive=True, quality=40)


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


def test_the_log_has_request_ids_and_nothing_personal(tmp_path, bite):
    with serving(tmp_path) as server:
        reply = server.predict(bite, {"X-Install-Id": "my-install"}, answers='{"fever": true}', contribute=True)
        result = reply.json()
        server.delete(f"/v1/predictions/{result['id']}", headers=bearer(result["delete_token"]))
        server.get("/my-name")
        eventually(lambda: '"status": 404' in server.process.log())
        _, log = server.process.log().split("\n", 1)
    lines = [json.loads(line) for line in log.splitlines()]
    assert lines[0]["request_id"] == reply.headers["X-Request-Id"]
    assert [line["route"] for line in lines] == ["/v1/predictions", "/v1/predictions/{id}", "other"]
    for secret in ("127.0.0.1", "my-install", "my-name", "fever", result["id"], result["shortlist"][0]):
        assert secret not in log


def test_the_rate_limit_ignores_a_forged_header_and_spares_advice(tmp_path, bite):
    with serving(tmp_path, env={"BITEAI_RATE_LIMIT": "3/hour"}) as server:
        replies = [server.predict(bite, {"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(4)]
        assert server.post("/v1/advice", json={}).is_success and server.get("/healthz").is_success
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert replies[3].json()["code"] == "rate_limited" and int(replies[3].headers["Retry-After"]) > 3000


def test_behind_a_trusted_proxy_the_caller_is_the_address_that_it_added(tmp_path):
    with serving(tmp_path, env={"BITEAI_RATE_LIMIT": "1/hour", "BITEAI_TRUSTED_PROXIES": "127.0.0.1"}) as server:
        callers = ["192.0.2.1", "192.0.2.2", "192.0.2.9, 192.0.2.1", "2001:db8::1", "2001:db8::2"]
        replies = [server.get("/v1/settings", headers={"X-Forwarded-For": caller}) for caller in callers]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 200, 429]


def test_the_rate_limit_is_on_by_default_beyond_loopback():
    assert Config().allowance is None
    assert Config(host="0.0.0.0").allowance.amount == 600
    assert Config(host="0.0.0.0", rate_limit="OFF").allowance is None


def test_api_keys_guard_predictions_alone(tmp_path, bite):
    (tmp_path / "bite.jpg").write_bytes(bite)
    with serving(tmp_path, env={"BITEAI_API_KEYS": "first, second"}) as server:
        assert [server.predict(bite, bearer(key)).status_code for key in ("first", "wrong")] == [200, 401]
        assert server.post("/v1/advice", json={}).is_success
        with Client(server.url) as client, pytest.raises(BiteAIError, match="API key"):
            client.classify(bite)
        succeed("biteai", "classify", tmp_path / "bite.jpg", "--server", server.url, env={"BITEAI_API_KEY": "second"})


def test_cors_is_off_unless_an_origin_is_named(tmp_path, service):
    def allowed(server, origin):
        return server.get("/v1/settings", headers={"Origin": origin}).headers.get("Access-Control-Allow-Origin")

    assert allowed(service, "https://app.example") is None
    with serving(tmp_path, env={"BITEAI_CORS_ORIGINS": "https://App.example/"}) as server:
        assert allowed(server, "https://app.example") == "https://app.example"
        assert allowed(server, "https://other.example") is None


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


def test_endless_headers_are_refused(service):
    with service.connect() as caller:
        caller.sendall(b"GET /healthz HTTP/1.1\r\nX-Long: " + b"a" * 66_000)
        assert b" 400 " in caller.recv(100)
