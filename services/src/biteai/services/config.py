"""Every server setting. Each is also a `BITEAI_*` environment variable."""

from pathlib import Path
from typing import Self

import platformdirs
from pydantic import Field, FilePath, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from biteai.shared.bundle import SHIPPED_BUNDLE
from biteai.shared.errors import SetupError
from biteai.shared.runtimes import Runtime
from biteai.shared.schemas import KeepUploads


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BITEAI_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    workers: PositiveInt = 1
    models: Path = SHIPPED_BUNDLE
    runtime: Runtime = "onnx"

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("biteai") / "server")
    database_url: SecretStr | None = None
    database_password_file: FilePath | None = None
    photo_store_url: str | None = None
    s3_secret_file: FilePath | None = None
    keep_uploads: KeepUploads = "consented"
    store_timeout: PositiveFloat = 3
    prediction_days: PositiveFloat = Field(30, le=36500)
    rejected_days: PositiveFloat = Field(7, le=36500)
    photo_days: PositiveFloat | None = Field(None, le=36500)

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            problem = error.errors()[0]
            raise SetupError(f"BITEAI_{str(problem['loc'][0]).upper()} is not valid: {problem['msg']}.") from error

    def private_dir(self) -> Path:
        """`data_dir`, made readable by this user alone if it is new."""
        folder = self.data_dir.expanduser().absolute()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot create BITEAI_DATA_DIR {folder}: {error.strerror}.") from error
        return folder
