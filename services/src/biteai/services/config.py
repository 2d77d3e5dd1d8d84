"""Every server setting. Each is also a `BITEAI_*` environment variable."""

import ipaddress
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

import limits
import platformdirs
from pydantic import (
    BeforeValidator,
    ByteSize,
    Field,
    FilePath,
    IPvAnyNetwork,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import SHIPPED_BUNDLE
from biteai.shared.inference.runtimes import Runtime
from biteai.shared.schemas.settings import KeepUploads

PUBLIC_RATE_LIMIT = "600/minute"
PUBLIC_DONATION_LIMIT = "500/day"
_COMMAS = BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value)
Origin = Annotated[str, Field(pattern=r"^(\*|https?://[^/]+)$"), BeforeValidator(lambda text: text.rstrip("/").lower())]


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BITEAI_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    workers: PositiveInt = 1
    models: Path = SHIPPED_BUNDLE
    runtime: Runtime = "onnx"

    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+(/\S*)?$")
    root_path: Annotated[str, Field(pattern=r"^(/[\w.~-]+)*$"), BeforeValidator(lambda text: text.rstrip("/"))] = ""
    # Longer than a load balancer's usual 60 s, so that it is never the service that closes as a request is sent.
    keep_alive: PositiveInt = 75
    rate_limit: str | None = None
    donation_limit: str | None = None
    trusted_proxies: Annotated[list[IPvAnyNetwork], NoDecode, _COMMAS] = []
    api_keys: Annotated[list[SecretStr], NoDecode, _COMMAS] = []
    cors_origins: Annotated[list[Origin], NoDecode, _COMMAS] = []
    upload_timeout: PositiveFloat = 20
    log_level: Annotated[Literal["info", "warning", "error"], BeforeValidator(str.lower)] = "info"

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("biteai") / "server")
    database_url: SecretStr | None = None
    database_password_file: FilePath | None = None
    photo_store_url: str | None = None
    s3_secret_file: FilePath | None = None
    keep_uploads: KeepUploads = "consented"
    store_timeout: PositiveFloat = 3
    database_timeout: PositiveFloat = 5
    max_photos: PositiveInt = 100_000
    disk_reserve: ByteSize = ByteSize(200 * 2**20)
    prediction_days: PositiveFloat = Field(30, le=36500)
    rejected_days: PositiveFloat = Field(7, le=36500)
    photo_days: PositiveFloat | None = Field(None, le=36500)

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            problem = error.errors()[0]
            raise SetupError(
                f"BITEAI_{str(problem['loc'][0]).upper()} is not valid: {problem['msg'].removeprefix('Value error, ')}."
            ) from error

    @field_validator("rate_limit", "donation_limit")
    @classmethod
    def _check_rate_limit(cls, text: str | None) -> str | None:
        if text is None or (text := text.strip().lower()) == "off":
            return text
        with suppress(ValueError):
            if [limit.amount > 0 for limit in limits.parse_many(text)] == [True]:
                return text
        raise ValueError(f"write one limit such as {PUBLIC_RATE_LIMIT}, or off")

    @property
    def allowance(self) -> limits.RateLimitItem | None:
        return self._limit(self.rate_limit, PUBLIC_RATE_LIMIT)

    @property
    def donation_allowance(self) -> limits.RateLimitItem | None:
        return self._limit(self.donation_limit, PUBLIC_DONATION_LIMIT)

    def _limit(self, chosen: str | None, public: str) -> limits.RateLimitItem | None:
        # Behind a proxy, loopback is public too.
        text = chosen or ("off" if is_loopback(self.host) and not self.trusted_proxies else public)
        return None if text == "off" else limits.parse(text)

    def private_dir(self) -> Path:
        """`data_dir`, made readable by this user alone if it is new."""
        folder = self.data_dir.expanduser().absolute()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot create BITEAI_DATA_DIR {folder}: {error.strerror}.") from error
        return folder
