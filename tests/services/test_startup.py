import json
import logging
import shutil
import sqlite3
from contextlib import closing

import pytest

from biteai.services.cli import app as command
from biteai.services.config import Config
from biteai.services.serve import banner
from biteai.shared.inference.bundle import SHIPPED_BUNDLE
from tests.support.processes import free_port, invoke


@pytest.fixture(autouse=True)
def own_logging(monkeypatch):
    """`serve` sets up logging for the whole process."""
    monkeypatch.setattr(logging.root, "handlers", [])
    yield
    logging.getLogger("biteai").setLevel(logging.NOTSET)


def assert_one_sentence(words, *arguments, env=None):
    result = invoke(command, "serve", "--port", free_port(), *arguments, env=env)
    assert result.exit_code == 1
    assert words in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_damaged_model_stops_the_start(tmp_path):
    shutil.copytree(SHIPPED_BUNDLE, tmp_path / "bundle")
    (tmp_path / "bundle/student.onnx").write_bytes(b"half")
    assert_one_sentence("checksum", "--models", tmp_path / "bundle")


def test_a_bundle_from_the_future_stops_the_start(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 999}))
    assert_one_sentence("newer BiteAI", "--models", tmp_path)


def test_a_database_from_the_future_stops_the_start(tmp_path):
    env = {"BITEAI_DATA_DIR": str(tmp_path)}
    assert invoke(command, "check-store", env=env).exit_code == 0
    with closing(sqlite3.connect(tmp_path / "biteai.sqlite3")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    assert_one_sentence("newer BiteAI", env=env)


@pytest.mark.parametrize(
    "name",
    [
        "BITEAI_KEEP_UPLOADS",
        "BITEAI_DATABASE_URL",
        "BITEAI_PHOTO_STORE_URL",
        "BITEAI_RATE_LIMIT",
        "BITEAI_TRUSTED_PROXIES",
        "BITEAI_CORS_ORIGINS",
    ],
)
def test_a_bad_setting_is_named(name):
    assert_one_sentence(name, env={name: "wrong://"})


def test_a_database_that_cannot_be_migrated_stops_the_start(tmp_path):
    with closing(sqlite3.connect(tmp_path / "biteai.sqlite3")) as database:
        database.execute("CREATE TABLE predictions (of_another_program TEXT)")
    assert_one_sentence("predictions already exists", env={"BITEAI_DATA_DIR": str(tmp_path)})


def test_a_port_in_use_is_named(service):
    assert_one_sentence("Cannot listen", "--port", service.base_url.port)


def test_torchscript_runs_the_teacher_and_only_the_teacher(start_api, api, bite):
    lite = start_api(runtime="torchscript")
    result = lite.predict(bite, attention=True).json()
    assert lite.predict(bite, model="student").json()["model"]["runtime"] == "onnx"
    assert result["model"]["runtime"] == "torchscript"
    assert result["probabilities"] == pytest.approx(api.predict(bite).json()["probabilities"], abs=0.01)


def test_the_address_is_printed_with_a_qr_code_only_beyond_loopback(service):
    assert service.url in service.process.log()
    assert "█" not in service.process.log()
    assert "█" in banner(Config(host="0.0.0.0"))
    assert "0.0.0.0" not in banner(Config(host="0.0.0.0"))
