"""Seeded bad input, which may get any answer but a 500 or none."""

import random

import pytest

from tests.support.pictures import saved, skin
from tests.support.processes import serving, succeed


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(tmp_path):
    with serving(tmp_path) as server:
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        options = ["--checks", checks, "--seed", 1, "--max-examples", 30, "--request-timeout", 30]
        token = f"Authorization: Bearer {server.new_token()}"
        succeed("schemathesis", "run", f"{server.url}/openapi.json", "--header", token, *options, cwd=tmp_path)
        assert server.metric("biteai_requests_total") > 200
        assert server.metric("biteai_requests_total", status="500") == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_mutated_photos_are_answered_or_refused(api, kind):
    chance, original, statuses = random.Random(kind), saved(skin(size=(96, 72)), kind), set()
    for _ in range(150):
        data = bytearray(original)
        for _ in range(chance.randint(1, 4)):
            # Mostly in the headers, where a change says the most.
            start = chance.randrange(min(len(data), chance.choice([40, 400, len(data)])))
            data[start : start + chance.choice([1, 1, 4, 40])] = chance.randbytes(chance.choice([1, 1, 4]))
        statuses.add(api.predict(bytes(data)).status_code)
    assert 422 in statuses and statuses <= {200, 413, 415, 422}
