import json
import re
import shutil
import ssl
import sys

import httpx
import pytest

from biteai.services.config import Config
from biteai.services.serve import banner
from tests.support.api import bearer
from tests.support.processes import BIN, ROOT, Service, eventually, free_port, require, run, succeed
from tests.support.stack import compose_config

pytestmark = pytest.mark.slow


def published(services):
    return {name: port["host_ip"] for name, service in services.items() for port in service.get("ports", [])}


def test_only_the_front_door_is_published_and_only_on_loopback():
    assert published(compose_config("docker-compose.yml")["services"]) == {"api": "127.0.0.1"}
    scaled = compose_config("docker-compose.yml", "docker-compose.scale.yml")["services"]
    assert published(scaled) == {"caddy": "127.0.0.1"}
    assert scaled["api2"]["environment"] == scaled["api"]["environment"] == scaled["store-ready"]["environment"]


def test_a_container_prints_the_address_that_is_published():
    for files, url in [([], "http://localhost:8000"), (["docker-compose.scale.yml"], "https://localhost:8443")]:
        settings = compose_config("docker-compose.yml", *files)["services"]["api"]["environment"]
        printed = banner(Config(host="0.0.0.0", public_url=settings["BITEAI_PUBLIC_URL"]))
        assert printed == f"BiteAI is at {url}  (API docs: {url}/docs)"
    assert "Scan" in banner(Config(public_url="https://192.168.1.20:8443"))


def test_the_image_s_health_check_ignores_a_proxy(service):
    _, *arguments = json.loads(re.search(r"^ +CMD (.*)", (ROOT / "services/Dockerfile").read_text(), re.MULTILINE)[1])
    dead = free_port()
    env = {"http_proxy": f"http://127.0.0.1:{dead}", "no_proxy": "", "NO_PROXY": ""}
    succeed(sys.executable, *arguments, env=env | {"BITEAI_PORT": str(service.base_url.port)})
    assert run(sys.executable, *arguments, env=env | {"BITEAI_PORT": str(dead)}).returncode == 1


def test_the_bucket_needs_its_secret(stack):
    assert httpx.get(f"{stack.environment('api')['AWS_ENDPOINT']}/photos").status_code == 403


def assert_each_caller_has_one_allowance(front, trust):
    forged = [front.post("/v1/advice", json={}, headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(22)]
    assert [reply.status_code for reply in forged] == [200] * 20 + [429] * 2
    for neighbour in ("127.0.0.2", "127.0.0.3", "127.0.0.4", "127.0.0.5"):
        with Service(front.url, transport=httpx.HTTPTransport(verify=trust, local_address=neighbour)) as other:
            assert other.post("/v1/advice", json={}).is_success


def test_the_scaled_stack_serves_https_and_outlives_a_replica(stack, bite):
    caddy, address = require(shutil.which("caddy"), "Caddy"), stack.hosts["caddy"]
    for name in ("api", "api2"):
        stack.start(
            name, [BIN / "biteai-server", "serve"], {"BITEAI_HOST": stack.hosts[name], "BITEAI_RATE_LIMIT": "20/hour"}
        )
        eventually(lambda name=name: httpx.get(f"http://{stack.hosts[name]}:8000/readyz").is_success)
    data = stack.localize("caddy", "/data")
    env = {"BITEAI_SITE": address, "BITEAI_LISTEN": address, "XDG_DATA_HOME": data, "XDG_CONFIG_HOME": data}
    stack.start("caddy", [caddy, *stack.command("caddy")[1:]], env)
    root = stack.folder / "certificates/caddy/pki/authorities/local/root.crt"
    eventually(root.exists)

    reviewer = bearer(succeed("biteai-server", "token", "create", "ana", env=stack.environment("api")).strip())
    trust = ssl.create_default_context(cafile=root)
    with Service(f"https://{address}:8443", verify=trust) as front:
        eventually(lambda: front.get("/readyz").is_success)
        # A 404 from the service has a body; Caddy's own has none.
        assert (front.get("/metrics").status_code, front.get("/metrics").content) == (404, b"")
        assert_each_caller_has_one_allowance(front, trust)
        given = [front.predict(bite, contribute=True).json() for _ in range(8)]
        stack.processes["api"].kill()
        stack.processes["api"].wait()
        eventually(lambda: front.get("/readyz").is_success)
        for result in given:
            assert front.get(f"/v1/admin/submissions/{result['id']}/photo", headers=reviewer).is_success
        assert front.predict(bite, contribute=True).json()["stored"]
