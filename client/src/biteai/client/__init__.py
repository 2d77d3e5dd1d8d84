"""The BiteAI client: `Client()` classifies on this machine, and `Client(url)` through a service."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from biteai.client.client import AsyncClient, Client
    from biteai.client.donations import ErasureUnconfirmedError
    from biteai.shared.errors import BiteAIError, InvalidFieldError, PhotoError, ReviewChangedError, UnavailableError
    from biteai.shared.schemas.advice import Advice
    from biteai.shared.schemas.predictions import Prediction

_HOMES = {
    "biteai.client.client": ("AsyncClient", "Client"),
    "biteai.client.donations": ("ErasureUnconfirmedError",),
    "biteai.shared.errors": (
        "BiteAIError",
        "InvalidFieldError",
        "PhotoError",
        "ReviewChangedError",
        "UnavailableError",
    ),
    "biteai.shared.schemas.advice": ("Advice",),
    "biteai.shared.schemas.predictions": ("Prediction",),
}
__all__ = [
    "Advice",
    "AsyncClient",
    "BiteAIError",
    "Client",
    "ErasureUnconfirmedError",
    "InvalidFieldError",
    "PhotoError",
    "Prediction",
    "ReviewChangedError",
    "UnavailableError",
]


def __getattr__(name: str) -> object:
    """Imports on demand, so that `biteai --help` does not wait for ONNX Runtime."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(name)
