from fastapi import APIRouter

from biteai.services.problems import documented
from biteai.shared.advice.rules import advise
from biteai.shared.schemas.advice import Advice, AdviceRequest

router = APIRouter(tags=["Advice"])


@router.post("/v1/advice", responses=documented(400, 413, 422))
async def give_advice(asked: AdviceRequest) -> Advice:
    """What to do next, with or without a photo's shortlist. Nothing is stored."""
    return advise(asked.answers, asked.region, asked.labels, asked.photo_pattern)
