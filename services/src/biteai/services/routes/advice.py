from fastapi import Request

from biteai.services.http.problems import documented
from biteai.services.http.repeats import conflict, json_pairs, merged
from biteai.services.routes.dependencies import rate_limited_router
from biteai.shared.advice.rules import advise
from biteai.shared.errors import InvalidFieldError
from biteai.shared.schemas.advice import Advice, AdviceRequest

router = rate_limited_router(tags=["Advice"])


@router.post("/v1/advice", responses=documented(400, 413, 422))
async def give_advice(asked: AdviceRequest, request: Request) -> Advice:
    """What to do next, with or without a photo's shortlist. Nothing is stored."""
    # `asked` holds only the last value of a repeated key.
    fields = merged([json_pairs(await request.body())])
    answers = merged(value for name, value in fields if name == "answers")
    advice = advise(answers, asked.region, asked.labels, asked.photo_pattern)
    if complaint := conflict(fields, answers):
        error = InvalidFieldError(complaint)
        error.advice = advice
        raise error
    return advice
