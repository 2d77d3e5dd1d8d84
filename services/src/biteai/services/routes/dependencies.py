"""What routes are given: the app's state, the caller's token, and a rate limit."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any, cast

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from biteai.services.config import Config
from biteai.services.http.admission import Admission
from biteai.services.http.problems import documented
from biteai.services.inference.predictor import Predictor
from biteai.services.observability.metrics import Metrics
from biteai.services.store.store import Store
from biteai.services.store.writer import StoreWriter
from biteai.shared.errors import UnauthorizedError
from biteai.shared.schemas.settings import Settings

_bearer = HTTPBearer(auto_error=False, description="A reviewer's token, a prediction's delete token, or an API key.")


@dataclass(frozen=True)
class AppState:
    config: Config
    settings: Settings
    admission: Admission
    predictor: Predictor
    store: Store
    writer: StoreWriter
    metrics: Metrics


def state_of(request: Request) -> AppState:
    return cast(AppState, request.app.state.biteai)


async def _state(request: Request) -> AppState:
    # FastAPI would run a plain function in a thread.
    return state_of(request)


async def _flush_rows(request: Request) -> None:
    await state_of(request).writer.flush()


async def _token(credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> str:
    if credentials is None:
        raise UnauthorizedError("This needs a token. Send it as `Authorization: Bearer TOKEN`.")
    return credentials.credentials


State = Annotated[AppState, Depends(_state)]
Token = Annotated[str, Depends(_token)]
# For a route that must see the predictions that were answered before it.
ROWS_WRITTEN = Depends(_flush_rows)


class RateLimitedRoute(APIRoute):
    """Not a dependency, since FastAPI reads a JSON body before it runs those."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        # From the route's own template, /v1/RESOURCE/..., which no mount or root path changes.
        resource = self.path.split("/")[2]
        # FastAPI is slow to find that an endpoint needs nothing solved, parsed or serialised.
        plain = self.endpoint.__annotations__ == {"request": Request, "return": Response}
        handle = self.endpoint if plain and not self.dependencies else super().get_route_handler()

        async def limited(request: Request) -> Response:
            state_of(request).admission.check_rate_limit(request, resource)
            return await handle(request)

        return limited


def rate_limited_router(*statuses: int, **options: Any) -> APIRouter:
    """`statuses` are the errors that all of its routes can give, besides 422 and 429."""
    return APIRouter(responses=documented(*statuses, 422, 429), **{"route_class": RateLimitedRoute, **options})
