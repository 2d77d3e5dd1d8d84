from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from biteai.services.state import Parts

router = APIRouter(tags=["Probes"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def ready(parts: Parts) -> dict[str, str]:
    """Ready as soon as the models are loaded. A store that is down is reported, but people still get answers."""
    return {"status": "ok", "store": parts.keeper.last_failure or "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(parts: Parts) -> PlainTextResponse:
    """For Prometheus, summed over this service's workers."""
    return PlainTextResponse(parts.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
