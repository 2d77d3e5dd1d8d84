from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from biteai.services.routes.dependencies import State

router = APIRouter(tags=["Probes"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def ready(state: State) -> dict[str, str]:
    """Ready as soon as the models are loaded. A store that is down is reported, but people still get answers."""
    return {"status": "ok", "store": await state.writer.health() or "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(state: State) -> PlainTextResponse:
    """For Prometheus, summed over this service's workers."""
    return PlainTextResponse(state.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
