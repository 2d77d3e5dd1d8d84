"""Every error that BiteAI raises on purpose. Each has a stable `code` and the HTTP status it is served with."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:  # pydantic takes longer to load than `--help` should
    from biteai.shared.schemas.advice import Advice


class BiteAIError(Exception):
    code = "error"
    status = 500

    def __init__(self, detail: str, *, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.retry_after = retry_after
        # Set when the person's answers were readable, so that a failure cannot hide an emergency.
        self.advice: Advice | None = None


class PhotoError(BiteAIError):
    """The photo cannot be used; another one may work."""

    status = 422


class UnreadableFileError(PhotoError):
    code = "unreadable_file"


class EmptyPhotoError(PhotoError):
    code = "empty_photo"


class DamagedPhotoError(PhotoError):
    code = "damaged_photo"


class NotAPhotoError(PhotoError):
    code = "not_a_photo"
    status = 415


class TooLargeError(PhotoError):
    code = "too_large"
    status = 413


class InvalidFieldError(BiteAIError):
    code = "invalid_field"
    status = 422


class UnauthorizedError(BiteAIError):
    code = "unauthorized"
    status = 401


class NotFoundError(BiteAIError):
    code = "not_found"
    status = 404


class ReviewChangedError(BiteAIError):
    """Somebody reviewed the photo after it was read."""

    code = "review_changed"
    status = 412


class UnavailableError(BiteAIError):
    """Nothing is wrong with the request; it may work later."""

    code = "unavailable"
    status = 503


class BusyError(UnavailableError):
    code = "busy"


class RateLimitedError(UnavailableError):
    code = "rate_limited"
    status = 429


class OutOfResourcesError(UnavailableError):
    """This machine lacks memory, file handles or a disk that it can write to. `__cause__` says which."""


class SetupError(BiteAIError):
    """A bundle, data set, setting or install needs mending before anything can run."""

    code = "setup"


class _Report(Protocol):
    def errors(self) -> Sequence[Mapping[str, Any]]: ...


def describe(error: _Report) -> str:
    """Pydantic's report as one line that names each bad field."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, item["loc"])), item["msg"].removeprefix("Value error, ")]))
        for item in error.errors()
    )
