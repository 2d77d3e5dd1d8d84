"""What the client keeps on this machine: its install id, the means to withdraw each donation, and a cache."""

import hashlib
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import platformdirs
from filelock import FileLock
from pydantic import ValidationError

from biteai.client.donations import Donation
from biteai.shared.errors import NotFoundError, SetupError
from biteai.shared.files import atomic_write


class LocalState:
    def __init__(self) -> None:
        self._data = platformdirs.user_data_path("biteai") / "client"
        self._cache = platformdirs.user_cache_path("biteai")
        self._donations = self._data / "contributions"

    @cached_property
    def install_id(self) -> str:
        """It serves only statistics, so where it cannot be saved it lasts as long as this client."""
        path, new = self._data / "install-id", str(uuid.uuid4())
        with suppress(OSError, ValueError):
            if not path.exists():
                with FileLock(path.with_suffix(".lock")):
                    if not path.exists():
                        _write(path, new.encode())
            return str(uuid.UUID(path.read_text().strip()))
        return new

    def cached_settings(self, url: str) -> bytes:
        with suppress(OSError):
            return self._cache_file(url, ".json").read_bytes()
        return b""

    def cache_settings(self, url: str, content: bytes) -> None:
        """Where they cannot be saved, they are asked for again."""
        with suppress(OSError):
            _write(self._cache_file(url, ".json"), content)

    def cached_model(self, sha256: str) -> Path | None:
        path = self._cache_file(sha256, ".onnx")
        with suppress(OSError):
            return path if hashlib.sha256(path.read_bytes()).hexdigest() == sha256 else None
        return None

    def cache_model(self, sha256: str, content: bytes) -> Path:
        path = self._cache_file(sha256, ".onnx")
        with _explained("save the server's gate in", self._cache):
            _write(path, content)
        return path

    def save_donation(self, donation: Donation) -> None:
        """One file each, so that commands running side by side cannot lose one another's tokens."""
        with _explained("save the means to withdraw a photo in", self._donations):
            _write(self._donation_file(donation.id), donation.model_dump_json().encode())

    def update_donation(self, donation: Donation) -> None:
        """Its token is saved already, so a failure here loses only what was learnt since."""
        with suppress(SetupError):
            self.save_donation(donation)

    def remove_donation(self, prediction_id: str) -> None:
        """A token that cannot be removed does no harm."""
        with suppress(OSError):
            self._donation_file(prediction_id).unlink()

    def donation_ids(self) -> list[str]:
        with _explained("list", self._donations), suppress(FileNotFoundError, NotADirectoryError):
            return sorted(file.stem for file in self._donations.iterdir() if file.suffix == ".json")
        return []

    def donation(self, typed_id: str) -> Donation:
        prediction_id = typed_id.strip().lower()
        if re.fullmatch(r"[\w-]{1,64}", prediction_id):
            path = self._donation_file(prediction_id)
            with _explained("read the delete token in", path), suppress(FileNotFoundError, NotADirectoryError):
                return Donation.model_validate_json(path.read_bytes())
        raise NotFoundError(f"This machine holds no delete token for {typed_id}.")

    def _donation_file(self, prediction_id: str) -> Path:
        return self._donations / f"{prediction_id}.json"

    def _cache_file(self, key: str, suffix: str) -> Path:
        return self._cache / (hashlib.sha256(key.encode()).hexdigest()[:32] + suffix)


def _write(path: Path, content: bytes) -> None:
    with atomic_write(path, private=True) as file:
        file.write(content)


@contextmanager
def _explained(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(f"Cannot {action} {path}: {error.strerror}.") from error
    except ValidationError as error:
        raise SetupError(f"Cannot {action} {path}: it is damaged.") from error
