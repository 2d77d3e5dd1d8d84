"""The parts that an app owns, and how routes reach them."""

from dataclasses import dataclass
from typing import Annotated, cast

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from biteai.services.config import Config
from biteai.services.keeper import Keeper
from biteai.services.metrics import Metrics
from biteai.services.predictor import Predictor
from biteai.services.store.records import Store
from biteai.shared.errors import UnauthorizedError
from biteai.shared.schemas.settings import Settings

_bearer = HTTPBearer(auto_error=False, description="A reviewer's token, a prediction's delete token, or an API key.")


@dataclass(frozen=True)
class State:
    config: Config
    settings: Settings
    predictor: Predictor
    store: Store
    keeper: Keeper
    metrics: Metrics


async def _state(request: Request) -> State:
    return cast(State, request.app.state.parts)


async def _token(credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> str:
    if credentials is None:
        raise UnauthorizedError("This needs a token. Send it as `Authorization: Bearer TOKEN`.")
    return credentials.credentials


Parts = Annotated[State, Depends(_state)]
Token = Annotated[str, Depends(_token)]
