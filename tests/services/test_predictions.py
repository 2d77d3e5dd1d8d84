import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from tests.support.pictures import not_skin, saved, skin
from tests.support.processes import eventually, require

EMERGENCY = json.dumps({"trouble_breathing": True})


def assert_problem(response, status, code, words=""):
    assert response.status_code == status
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["code"] == code
    assert words in response.json()["detail"]


@pytest.mark.parametrize("model", ["teacher", "student"])
def test_a_prediction_is_complete(service, bite, model):
    result = service.predict(bite, model=model, attention=True).json()
    assert result["model"]["name"] == model
    assert set(result["probabilities"]) == {known["id"] for known in service.get("/v1/settings").json()["classes"]}
    assert sum(result["probabilities"].values()) == pytest.approx(1)
    assert sum(map(sum, result["attention"])) == pytest.approx(1, abs=1e-4)
    assert [candidate["label"] for candidate in result["advice"]["candidates"]] == result["shortlist"]
    assert "brown and black skin" in result["caveat"]
    assert (result["stored"], result["not_stored_reason"]) == (False, "no_consent")


def test_the_reject_option_withholds_the_label(service, bite):
    result = service.predict(bite, min_confidence=1).json()
    assert (result["status"], result["label"], result["attention"]) == ("uncertain", None, None)


def test_the_service_has_a_gate_that_a_person_can_overrule(service):
    refused = service.predict(saved(not_skin()), answers=EMERGENCY).json()
    assert (refused["status"], refused["shortlist"], refused["probabilities"]) == ("not_skin", [], {})
    assert refused["advice"]["urgency"] == "emergency"
    assert service.predict(saved(not_skin()), skip_gate=True).json()["shortlist"]


def test_a_black_frame_gets_a_hint(service):
    result = service.predict(saved(Image.new("RGB", (640, 480)))).json()
    assert result["status"] == "poor_quality"
    assert "light" in result["summary"]


@pytest.mark.parametrize(
    ("upload", "status", "code"),
    [(b"", 422, "empty_photo"), (b"hello", 415, "not_a_photo"), (saved(skin())[:9000], 422, "damaged_photo")],
    ids=["empty", "text", "truncated"],
)
def test_a_bad_photo_is_named_and_still_gets_advice(service, upload, status, code):
    response = service.predict(upload, answers=EMERGENCY, region="GB")
    assert_problem(response, status, code)
    assert "999" in response.json()["advice"]["next_step"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"model": "gate"}, "teacher, student"),
        ({"min_confidence": "nan"}, "min_confidence"),
        ({"contribut": "true"}, "contribut"),
        ({"answers": "[1]"}, "JSON object"),
        ({"answers": '{"feever": true}'}, "feever"),
        ({"answers": '{"\\ud800": true}'}, "no question"),
        ({"suggested_label": "a\0b"}, "suggested_label"),
    ],
)
def test_a_bad_field_is_named(service, bite, fields, words):
    assert_problem(service.predict(bite, **fields), 422, "invalid_field", words)


@pytest.mark.parametrize("content_type", ["image/jpeg", "multipart/form-data", "multipart/form-data; boundary=x"])
def test_a_body_that_is_no_form_says_how_to_send_one(service, bite, content_type):
    response = service.post("/v1/predictions", content=bite, headers={"Content-Type": content_type})
    assert_problem(response, 422, "invalid_field", "curl -F")


def test_a_declared_size_is_refused_before_the_body_is_sent(service):
    head = "POST /v1/predictions HTTP/1.1\r\nHost: x\r\nContent-Type: multipart/form-data; boundary=x\r\n"
    with service.connect() as connection:
        connection.sendall(f"{head}Content-Length: {2**30}\r\n\r\n".encode())
        assert b" 413 " in connection.recv(100)


def test_a_chunked_upload_is_counted_and_never_touches_the_disk(service):
    descriptors = require(Path(f"/proc/{service.process.pid}/fd").exists(), "/proc") and Path(
        f"/proc/{service.process.pid}/fd"
    )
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


def test_probes_answer_while_photos_decode(service):
    slow = saved(skin().resize((4000, 3000)), "PNG", compress_level=1)
    with ThreadPoolExecutor(4) as pool:
        uploads = [pool.submit(service.predict, slow) for _ in range(4)]
        eventually(lambda: service.get("/healthz").is_success)
        assert not all(upload.done() for upload in uploads)
    assert [upload.result().status_code for upload in uploads] == [200] * 4


def test_advice_needs_no_photo(service):
    advice = service.post("/v1/advice", json={"answers": {"fever": True}, "region": "US", "labels": ["midges"]}).json()
    assert (advice["urgency"], advice["candidates"][0]["name"]) == ("doctor_today", "Midges")
    assert_problem(service.post("/v1/advice", json={"answers": {"fevr": True}}), 422, "invalid_field", "fevr")
    assert_problem(service.post("/v1/advice", json={"fever": True}), 422, "invalid_field", "fever")
    assert_problem(service.post("/v1/advice", content=bytes(2**17)), 413, "too_large")


def test_settings_revalidate_and_list_files_that_download(service):
    response = service.get("/v1/settings")
    assert service.get("/v1/settings", headers={"If-None-Match": response.headers["ETag"]}).status_code == 304
    files = [file for model in response.json()["models"] for file in model["files"]]
    assert len(files) == 4
    for file in files:
        assert hashlib.sha256(service.get(file["url"]).content).hexdigest() == file["sha256"]
    assert_problem(service.get(files[0]["url"].replace("teacher.onnx", "manifest.json")), 404, "not_found")


def test_unknown_routes_are_problems_too(service):
    assert_problem(service.get("/v1/nothing"), 404, "not_found")
    assert_problem(service.get("/v1/predictions"), 405, "method_not_allowed")


def test_the_docs_work_offline_and_every_schema_resolves(service):
    links = re.findall(r'(?:src|href)="([^"]+)"', service.get("/docs").text)
    assert links and all(link.startswith("/") and service.get(link).is_success for link in links)
    document = service.get("/openapi.json")
    assert set(re.findall(r'"\$ref":"[^"]*/([^"/]+)"', document.text)) <= set(document.json()["components"]["schemas"])
