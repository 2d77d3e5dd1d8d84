import shutil
import time

import httpx
import pytest
from typer.testing import CliRunner

from biteai.client import Client
from biteai.client.cli import app
from biteai.shared.inference.bundle import MANIFEST, SHIPPED_BUNDLE, Bundle
from tests.client.network import Network


@pytest.fixture
def network(api, monkeypatch):
    """Every request of a client in this process goes through it, the command's too."""
    network = Network(api)
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda _, request: network.handle_request(request))
    return network


@pytest.fixture
def client(network):
    with Client(network.url, transport=network) as client:
        yield client


@pytest.fixture
def waits(monkeypatch):
    """The pauses between retries, which are noted and not waited for."""
    noted = []
    monkeypatch.setattr("biteai.client.client.time", type(time)("time"))
    monkeypatch.setattr("biteai.client.client.time.sleep", noted.append, raising=False)
    return noted


@pytest.fixture
def biteai(network, waits):
    def run(*arguments, stdin="", status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), stdin, {"COLUMNS": "300"}, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def photo(tmp_path, bite):
    (tmp_path / "arm.jpg").write_bytes(bite)
    return tmp_path / "arm.jpg"


@pytest.fixture
def own_bundle(tmp_path_factory):
    """The shipped gate, and the student under another name."""
    folder = shutil.copytree(SHIPPED_BUNDLE, tmp_path_factory.mktemp("models") / "bundle")
    bundle = Bundle.open(folder)
    bundle.manifest.models = [bundle.gate, bundle.find("student").model_copy(update={"name": "mine"})]
    (folder / MANIFEST).write_text(bundle.manifest.model_dump_json())
    return folder
