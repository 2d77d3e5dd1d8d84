from fastapi import APIRouter

from biteai.services.state import Parts

router = APIRouter(tags=["Probes"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def ready(parts: Parts) -> dict[str, str]:
    """Ready as soon as the models are loaded. A store that is down is reported, but people still get answers."""
    return {"status": "ok", "store": parts.keeper.last_failure or "ok"}
