"""A failure of the service is not blamed on the photo, and does not hide an emergency."""

import errno

import pytest

from tests.support.api import assert_problem

EMERGENCY = '{"faint": true}'


@pytest.mark.parametrize(
    ("cause", "status", "code"),
    [
        (ZeroDivisionError("a bug"), 500, "internal"),
        (MemoryError("no room"), 503, "unavailable"),
        (OSError(errno.EMFILE, "Too many open files"), 503, "unavailable"),
        (RuntimeError("[ONNXRuntimeError] : 6 : RUNTIME_EXCEPTION : std::bad_alloc"), 503, "unavailable"),
    ],
    ids=repr,
)
def test_a_model_that_fails_is_logged_and_the_advice_still_given(api, bite, monkeypatch, caplog, cause, status, code):
    def fail(*_, **__):
        raise cause

    monkeypatch.setattr("onnxruntime.InferenceSession.run", fail)
    reply = api.predict(bite, answers=EMERGENCY, region="GB")
    assert_problem(reply, status, code, reply.headers["X-Request-Id"])
    assert reply.json()["advice"]["urgency"] == "emergency"
    assert ("Retry-After" in reply.headers) == (status == 503)
    assert [record.exc_info[1] for record in caplog.records if record.exc_info] == [cause]
