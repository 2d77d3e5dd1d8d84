"""The BiteAI client: `Client()` classifies on this machine, and `Client(url)` through a service."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from biteai.client.client import AsyncClient, Client
    from biteai.shared.errors import BiteAIError, InvalidFieldError, PhotoError, UnavailableError
    from biteai.shared.schemas.advice import Advice
    from biteai.shared.schemas.predictions import Prediction

__all__ = [
    "Advice",
    "AsyncClient",
    "BiteAIError",
    "Client",
    "InvalidFieldError",
    "PhotoError",
    "Prediction",
    "UnavailableError",
]


def __getattr__(name: str) -> object:
    """Imports on demand, so that `biteai --help` does not wait for ONNX Runtime."""
    if name not in __all__:
        raise AttributeError(name)
    modules = map(import_module, ("biteai.shared.errors", "biteai.shared.schemas.predictions", "biteai.client.client"))
    return next(getattr(module, name) for module in modules if hasattr(module, name))
