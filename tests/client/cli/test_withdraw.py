import os
import signal
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from biteai.client import Client
from tests.client.network import refuse_connection
from tests.support.processes import BIN


@pytest.fixture
def api(start_api):
    return start_api()


@pytest.fixture
def donate(biteai, network, photo):
    def donate():
        shown = biteai("classify", photo, "--server", network.url, "--contribute").stdout
        return shown.partition("biteai withdraw ")[2].split()[0]

    return donate


def test_withdraw_keeps_its_tokens_until_the_server_confirms(biteai, network, donate):
    ids = sorted(donate() for _ in range(3))
    assert biteai("withdraw").stdout == "".join(f"{each} {network.url}\n" for each in ids)
    network.intercept, network.requests = refuse_connection, []
    assert biteai("withdraw", "--all", status=1).stderr.count("Cannot reach") == 3
    assert len(network.requests) == 4

    network.intercept = lambda _: httpx.Response(202)
    pending = biteai("withdraw", ids[0].upper(), status=1)
    assert "still erasing" in pending.stderr and "Erased" not in pending.output
    assert "not yet confirmed" in biteai("withdraw").stdout

    network.intercept = None
    assert biteai("withdraw", "--all").stdout == "".join(f"Erased {each}\n" for each in ids)
    assert biteai("withdraw").stdout == ""


def test_a_damaged_record_does_not_hold_up_the_others(biteai, donate):
    donated = donate()
    Path(os.environ["XDG_DATA_HOME"], "biteai/client/contributions/0.json").write_text("{")
    result = biteai("withdraw", "--all", status=1)
    assert result.stdout == f"Erased {donated}\n" and "0.json: it is damaged" in result.stderr


def test_forgetting_erases_nothing_and_needs_an_id(biteai, network, donate):
    donated = donate()
    biteai("withdraw", "--all", "--forget", status=2)
    assert "no delete token" in biteai("withdraw", "../install-id", "--forget", status=1).stderr
    assert "Nothing was erased" in biteai("withdraw", donated, "--forget").stdout
    assert biteai("withdraw").stdout == ""
    assert not any(request.method == "DELETE" for request in network.requests)


def test_a_server_that_keeps_everything_says_so(biteai, network, start_api, photo):
    network.api = start_api(keep_uploads="all")
    result = biteai("classify", photo, "--server", network.url)
    assert result.stderr.count("keeps every photo") == 1
    assert "biteai withdraw" in result.stdout


def test_a_donation_that_was_not_kept_says_so(biteai, network, start_api, photo):
    network.api = start_api(keep_uploads="none")
    assert "was not kept" in biteai("classify", photo, "--server", network.url, "--contribute").stdout


@contextmanager
def served(api, once_stored):
    """Puts the app on a socket, and calls back between storing a photo and replying."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(api.get(self.path))

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            response = api.post(self.path, content=body, headers=self.headers.items())
            once_stored(response.json())
            self.reply(response)

        def reply(self, response):
            self.send_response(response.status_code)
            self.end_headers()
            self.wfile.write(response.content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def interruptible():
    """A shell starts a background job with SIGINT ignored, and a child would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, "closed pipe"])
def test_however_the_command_ends_its_donations_can_be_withdrawn(api, photo, interruptible, ending):
    stored = []

    def end(prediction):
        stored.append(prediction["id"])
        if len(stored) == 1:
            command.stdout.close() if ending == "closed pipe" else command.send_signal(ending)

    with served(api, end) as url:
        arguments = [BIN / "biteai", "classify", *[photo] * 60, "--server", url, "--contribute", "--json"]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as command:
            assert "Traceback" not in command.stderr.read()
    assert command.returncode != 0 and 0 < len(stored) < 60

    with Client(api.url, reviewer_token=api.new_token(), transport=api.transport) as client:
        assert client.submissions().items
        for donation in Client().contributions():
            client.withdraw(donation.id)
        assert client.submissions().items == []
