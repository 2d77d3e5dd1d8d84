"""Photos by key, in a folder or an S3 bucket."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from biteai.services.config import Config
from biteai.shared.errors import NotFoundError, SetupError, UnavailableError


class PhotoStoreUnavailableError(UnavailableError):
    code = "photo_store_unavailable"


class PhotoStore:
    def __init__(self, config: Config, create: bool = True) -> None:
        url = config.photo_store_url or str((config.private_dir() if create else config.data_dir) / "photos")
        self.folder: Path | None = None
        self._objects: LocalStore | S3Store
        try:
            if url.startswith("s3://"):
                self._objects = _open_bucket(url, config)
            elif "://" not in url or url.startswith("file://"):
                self.folder = Path(url2pathname(urlsplit(url).path) if "://" in url else url).expanduser().absolute()
                if create:
                    self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._objects = LocalStore(self.folder)
            else:
                raise SetupError("BITEAI_PHOTO_STORE_URL must be a folder, or look like s3://bucket/prefix.")
        except (BaseError, OSError, ValueError) as error:
            raise SetupError(f"Cannot open the photo store {url}: {str(error).splitlines()[0]}") from error

    def put(self, key: str, content: bytes) -> None:
        """Durable on return."""
        with _reachable():
            self._objects.put(key, content)
            # obstore does not fsync a folder.
            for path in (self.folder / key, self.folder) if self.folder else ():
                _fsync(path)

    def get(self, key: str) -> bytes:
        with _reachable():
            try:
                return bytes(self._objects.get(key).bytes())
            except FileNotFoundError as error:
                raise NotFoundError("The photo is no longer in the store.") from error

    def delete(self, key: str) -> None:
        with _reachable():
            with suppress(FileNotFoundError):
                self._objects.delete(key)
            if self.folder:
                # What obstore leaves when a write is cut short.
                (self.folder / f"{key}#1").unlink(missing_ok=True)


def _open_bucket(url: str, config: Config) -> S3Store:
    secret = config.s3_secret_file
    return S3Store.from_url(
        url,
        config={"secret_access_key": secret.read_text().strip()} if secret else {},
        # Google Cloud Storage and Alibaba's OSS have no bulk delete, which obstore would use even for one key.
        disable_bulk_delete=True,
        client_options={
            "timeout": timedelta(seconds=config.store_timeout / 2),
            "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() == "true",
        },
        # By default it would try ten more times while the person waits.
        retry_config={"max_retries": 0},
    )


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise PhotoStoreUnavailableError("The photo store is not available. Try again later.", retry_after=5) from error


def _fsync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
