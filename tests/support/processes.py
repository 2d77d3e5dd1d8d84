"""Real servers and commands, as child processes on loopback."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from typer.testing import CliRunner

from biteai.services.config import Config
from biteai.services.store.database import Database
from biteai.services.store.review import reviewers
from tests.support.api import Api

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


def require(found, what):
    """Skips where something is missing, except in CI, which must have everything."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx.TransportError):
            if result := check():
                return result
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)


def run(command, *arguments, env=None, stdin="", cwd=None):
    return subprocess.run(
        [BIN / command, *map(str, arguments)],
        env={**os.environ, "COLUMNS": "200", **(env or {})},
        input=stdin,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=900,
    )


def succeed(command, *arguments, **options):
    result = run(command, *arguments, **options)
    assert result.returncode == 0, result.stderr + result.stdout
    return result.stdout


@contextmanager
def background(command, env=None, **options):
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, **(env or {})},
            stdout=log,
            stderr=log,
            start_new_session=True,
            **options,
        )
        process.log = lambda: Path(log.name).read_text()
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            print(process.log()[-3000:])


class Service(Api):
    def __init__(self, url, env=None, process=None, **options):
        super().__init__(url, **options)
        self.env, self.process = env, process

    def connect(self):
        return socket.create_connection((self.base_url.host, self.base_url.port), timeout=30)

    def new_token(self, name="reviewer"):
        """For a store in the data folder, or the one that this process's environment names."""
        with closing(Database(Config(data_dir=self.env["BITEAI_DATA_DIR"]))) as database:
            return reviewers.create(database, name)

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.process.log()
            return self.get("/readyz").is_success

        eventually(ready)


@contextmanager
def serving(data_dir, *arguments, env=None, port=None, wait=True, bin_dir=BIN):
    port, env = port or free_port(), {"BITEAI_DATA_DIR": str(data_dir), **(env or {})}
    command = [bin_dir / "biteai-server", "serve", "--port", port, *arguments]
    with (
        background(command, env, cwd=tempfile.gettempdir()) as process,
        Service(f"http://127.0.0.1:{port}", env, process) as service,
    ):
        if wait:
            service.wait_until_ready()
        yield service


def raw_upload(photo, **fields):
    """A whole prediction request, for a bare socket."""
    request = httpx.Request(
        "POST", "http://127.0.0.1/v1/predictions", files={"file": ("photo.jpg", photo)}, data=fields
    )
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"POST /v1/predictions HTTP/1.1\r\n{head}\r\n".encode() + request.read()


def invoke(command, *arguments, env=None):
    """Runs a Typer command in this process. Whatever it puts in the environment is undone."""
    with patch.dict(os.environ, env or {}):
        return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
