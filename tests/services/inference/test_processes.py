"""A real server reads small JPEGs in child processes. The app in this process, which has none, is the reference."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from biteai.services.inference.forking import CAN_FORK
from biteai.shared.schemas.predictions import Prediction
from tests.support.pictures import not_skin, saved, skin
from tests.support.processes import eventually, serving

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="needs Linux")
ONE_CORE = {"LOKY_MAX_CPU_COUNT": "1"}


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def family(server):
    """The fork server, and its one child."""
    [forks] = children(server.process.pid)
    return forks, eventually(lambda: children(forks))[0]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except FileNotFoundError, ProcessLookupError:
        return True


def assert_same(reply, expected):
    def without_numbers(value):
        if isinstance(value, dict):
            return {key: without_numbers(item) for key, item in value.items() if key not in own}
        return list(map(without_numbers, value)) if isinstance(value, list) else isinstance(value, float) or value

    own = ("id", "delete_token", "store_id")
    found, wanted = reply.json(), expected.json()
    assert reply.status_code == expected.status_code
    assert without_numbers(found) == without_numbers(wanted)
    if reply.is_success:
        assert found.keys() == Prediction.model_validate(found).model_dump().keys()
        assert found["probabilities"] == pytest.approx(wanted["probabilities"], abs=1e-4)


def test_each_photo_of_a_crowd_gets_its_own_answer(service, api, bite):
    cases = [(saved(skin(seed, bites=seed)), {}) for seed in range(4)]
    cases += [
        (bite, {"model": "student", "attention": True}),
        (bite, {"answers": '{"faint": true}', "language": "es", "region": "MX"}),
        (bite, {"model": "none"}),
        (bite[:3000], {"answers": '{"faint": true}'}),
        (saved(not_skin()), {}),
        (saved(not_skin()), {"skip_gate": True}),
        (saved(skin(), progressive=True), {}),
        (saved(skin(), "WEBP"), {}),
        (saved(skin().resize((1600, 1200)), quality=50), {}),
    ]
    expected = [api.predict(photo, **fields) for photo, fields in cases]
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda case: service.predict(case[0], **case[1]), cases * 4)
    for reply, wanted in zip(replies, expected * 4, strict=True):
        assert_same(reply, wanted)


@pytest.mark.slow
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_child_that_dies_or_hangs_costs_no_answer_and_is_replaced(tmp_path, api, bite, fault):
    with serving(tmp_path, env=ONE_CORE) as server, ThreadPoolExecutor(10) as pool:
        forks, child = family(server)
        os.kill(child, signal.SIGSTOP)
        replies = [pool.submit(server.predict, bite) for _ in range(10)]
        eventually(lambda: server.metric("biteai_queue_depth") == 10 or replies[0].done())
        os.kill(child, fault)
        assert server.get("/healthz").is_success
        for reply in replies:
            assert_same(reply.result(), api.predict(bite))
        eventually(lambda: children(forks) not in ([], [child]))
        assert has_ended(child) and server.predict(bite).is_success
        assert server.process.log().count("has died or hung") == 1


@pytest.mark.slow
def test_threads_take_over_when_no_child_can_be_started(tmp_path, bite):
    with serving(tmp_path, env=ONE_CORE) as server:
        for pid in family(server):
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: server.predict(bite).raise_for_status() and server.process.log().count("has died") > 1)
        assert server.predict(bite).json()["shortlist"]


@pytest.mark.slow
@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_the_service(tmp_path, end):
    with serving(tmp_path, env=ONE_CORE) as server:
        pids = family(server)
        os.kill(pids[1], signal.SIGSTOP)
        server.process.send_signal(end)
        eventually(lambda: all(map(has_ended, pids)), 30)
