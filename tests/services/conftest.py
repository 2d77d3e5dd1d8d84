import secrets
from contextlib import closing

import pytest

from biteai.services.config import Config
from biteai.services.store.store import Store
from tests.support.processes import serving


@pytest.fixture(params=["sqlite-folder", "postgres-s3"])
def store_env(request, tmp_path, monkeypatch):
    """The settings of a new, empty store, which are also put in this process's environment."""
    env = {"BITEAI_DATA_DIR": str(tmp_path / "data")}
    if request.param == "postgres-s3":
        stack, name = request.getfixturevalue("stack"), f"test_{secrets.token_hex(4)}"
        assert stack.sql("createdb", name).returncode == 0
        env = stack.environment("api") | env
        env["BITEAI_DATABASE_URL"] = env["BITEAI_DATABASE_URL"].removesuffix("biteai") + name
        env["BITEAI_PHOTO_STORE_URL"] += f"/{name}"
    for key, value in env.items():
        monkeypatch.setenv(key, value)
    return env


@pytest.fixture
def store(store_env):
    """The same store as the service's, to look into."""
    opened = Store(Config())
    with closing(opened.database):
        yield opened


@pytest.fixture
def server(store_env):
    with serving(store_env["BITEAI_DATA_DIR"], env=store_env) as running:
        yield running
