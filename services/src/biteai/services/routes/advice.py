from fastapi import Request, Response

from biteai.services.http.problems import documented
from biteai.services.http.repeats import conflict, json_pairs, merged
from biteai.services.routes.dependencies import rate_limited_router
from biteai.services.routes.translated import WantedLanguage, revalidated
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import choose_language
from biteai.shared.advice.rulebook import Rulebook
from biteai.shared.advice.rules import advise
from biteai.shared.errors import InvalidFieldError
from biteai.shared.schemas.advice import Advice, AdviceRequest

router = rate_limited_router(tags=["Advice"])


@router.post("/v1/advice", responses=documented(400, 413))
async def give_advice(asked: AdviceRequest, request: Request) -> Advice:
    """What to do next, with or without a photo's shortlist. Nothing is stored."""
    # `asked` holds only the last value of a repeated key.
    fields = merged([json_pairs(await request.body())])
    answers = merged(value for name, value in fields if name == "answers")
    language = choose_language(asked.language, request.headers.get("accept-language"))
    advice = advise(answers, asked.region, asked.labels, asked.photo_pattern, language)
    if complaint := conflict(fields, answers):
        error = InvalidFieldError(complaint)
        error.advice = advice
        raise error
    return advice


@router.get("/v1/advice/rules", response_model=Rulebook, responses={304: {"description": "Unchanged"}})
async def advice_rules(request: Request, language: WantedLanguage) -> Response:
    """Every question, rule and sentence, for giving the same advice offline. Revalidate it with its ETag."""
    return revalidated(request, load_guidance(language), language)
