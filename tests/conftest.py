import csv
import os
import secrets
from contextlib import ExitStack, closing
from pathlib import Path

import hypothesis
import pytest

from biteai.services.config import Config
from biteai.services.store.store import Store
from tests.support import pictures
from tests.support.in_process import running_app
from tests.support.processes import require, serving
from tests.support.stack import Stack

pytest_plugins = ["tests.support.selection"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# Downloads stay where they are, though each test gets a cache folder of its own.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
os.environ.setdefault("PIP_CACHE_DIR", str(Path.home() / ".cache/pip"))


@pytest.fixture(autouse=True)
def own_user_directories(tmp_path_factory, monkeypatch):
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("user")))


@pytest.fixture(scope="session")
def real_data():
    folder = require(
        os.environ.get("BITEAI_TEST_DATA"), "real photos: set BITEAI_TEST_DATA to the folder of photos.csv"
    )
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def real_photos(real_data):
    """Paths and labels of one split."""
    with (real_data / "photos.csv").open() as file:
        rows = list(csv.DictReader(file))
    return lambda split: [(real_data / row["path"], row["label"]) for row in rows if row["split"] == split]


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """The app with default settings, in this process. Tests share it, and so its store."""
    with running_app(tmp_path_factory.mktemp("api")) as running:
        yield running


@pytest.fixture
def start_api(tmp_path_factory):
    """Starts an app with settings of its own and, unless given a `data_dir`, an empty store."""
    with ExitStack() as stack:
        yield lambda data_dir=None, **settings: stack.enter_context(
            running_app(data_dir or tmp_path_factory.mktemp("api"), **settings)
        )


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """A real server with default settings, for what needs a socket."""
    with serving(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture(scope="session")
def stack():
    with Stack() as running:
        running.start_stores()
        yield running


@pytest.fixture(scope="session")
def bite():
    return pictures.saved(pictures.skin())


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
def store_api(store_env, start_api):
    """The app in this process, on each kind of store."""
    return start_api(store_env["BITEAI_DATA_DIR"])
