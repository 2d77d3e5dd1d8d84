"""What the client keeps on this machine: its install id, delete tokens, and each server's settings and gate."""

import hashlib
import os
import tempfile
import uuid
from functools import cached_property
from pathlib import Path

import platformdirs
from pydantic import BaseModel, Field


class Contribution(BaseModel):
    id: str = Field(pattern=r"^[\w-]+$")
    server: str
    delete_token: str = Field(repr=False)


class Home:
    def __init__(self) -> None:
        self._data = platformdirs.user_data_path("biteai") / "client"
        self._cache = platformdirs.user_cache_path("biteai")

    @cached_property
    def install_id(self) -> str:
        path = self._data / "install-id"
        if not path.exists():
            write_private(path, str(uuid.uuid4()).encode())
        return path.read_text().strip()

    def cache_file(self, key: str, suffix: str) -> Path:
        return self._cache / (hashlib.sha256(key.encode()).hexdigest()[:32] + suffix)

    def remember(self, contribution: Contribution) -> None:
        """One file each, so that commands running side by side cannot lose one another's tokens."""
        write_private(self._contribution_file(contribution), contribution.model_dump_json().encode())

    def forget(self, contribution: Contribution) -> None:
        self._contribution_file(contribution).unlink(missing_ok=True)

    def contributions(self, prediction_id: str | None = None) -> list[Contribution]:
        files = sorted((self._data / "contributions").glob("*.json"))
        wanted = (file for file in files if prediction_id in (None, file.stem))
        return [Contribution.model_validate_json(file.read_bytes()) for file in wanted]

    def _contribution_file(self, contribution: Contribution) -> Path:
        return self._data / "contributions" / f"{contribution.id}.json"


def write_private(path: Path, content: bytes) -> None:
    """Whole or not at all, and readable only by this user."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
