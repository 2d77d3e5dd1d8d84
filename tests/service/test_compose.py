import shutil
import ssl

import httpx

from tests.support.processes import BIN, Service, bearer, eventually, require, succeed
from tests.support.stack import compose_config


def published(services):
    return {name: port["host_ip"] for name, service in services.items() for port in service.get("ports", [])}


def test_only_the_front_door_is_published_and_only_on_loopback():
    assert published(compose_config("docker-compose.yml")["services"]) == {"api": "127.0.0.1"}
    scaled = compose_config("docker-compose.yml", "docker-compose.scale.yml")["services"]
    assert published(scaled) == {"caddy": "127.0.0.1"}
    assert scaled["api2"]["environment"] == scaled["api"]["environment"] == scaled["store-ready"]["environment"]


def test_the_bucket_needs_its_secret(stack):
    assert httpx.get(f"{stack.environment('api')['AWS_ENDPOINT']}/photos").status_code == 403


def test_the_scaled_stack_serves_https_and_outlives_a_replica(stack, bite):
    caddy, address = require(shutil.which("caddy"), "Caddy"), stack.hosts["caddy"]
    for name in ("api", "api2"):
        stack.start(name, [BIN / "biteai-server", "serve"], {"BITEAI_HOST": stack.hosts[name]})
        eventually(lambda name=name: httpx.get(f"http://{stack.hosts[name]}:8000/readyz").is_success)
    data = stack.localize("caddy", "/data")
    env = {"BITEAI_SITE": address, "BITEAI_LISTEN": address, "XDG_DATA_HOME": data, "XDG_CONFIG_HOME": data}
    stack.start("caddy", [caddy, *stack.command("caddy")[1:]], env)
    root = stack.folder / "certificates/caddy/pki/authorities/local/root.crt"
    eventually(root.exists)

    reviewer = bearer(succeed("biteai-server", "token", "create", "ana", env=stack.environment("api")).strip())
    with Service(f"https://{address}:8443", verify=ssl.create_default_context(cafile=root)) as front:
        eventually(lambda: front.get("/readyz").is_success)
        # A 404 from the service has a body; Caddy's own has none.
        assert (front.get("/metrics").status_code, front.get("/metrics").content) == (404, b"")
        given = [front.predict(bite, contribute=True).json() for _ in range(8)]
        stack.processes["api"].kill()
        stack.processes["api"].wait()
        eventually(lambda: front.get("/readyz").is_success)
        for result in given:
            assert front.get(f"/v1/admin/submissions/{result['id']}/photo", headers=reviewer).is_success
        assert front.predict(bite, contribute=True).json()["stored"]
