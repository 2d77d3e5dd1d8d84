from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import QueryParams

from biteai.services.http.fields import conflict, json_pairs, merged, salvaged_advice
from biteai.services.http.problems import documented
from biteai.services.routes.dependencies import RateLimitedRoute, rate_limited_router
from biteai.services.routes.translated import WantedLanguage, revalidated
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import choose_language
from biteai.shared.advice.rulebook import Rulebook
from biteai.shared.advice.rules import advise
from biteai.shared.errors import InvalidFieldError, describe
from biteai.shared.schemas.advice import Advice, AdviceRequest


class _AdviceRoute(RateLimitedRoute):
    """A request that FastAPI refuses still gets the advice that its answers call for."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def advising(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as cause:
                raise await _refusal(request, describe(cause)) from cause

        return advising


async def _refusal(request: Request, complaint: str) -> InvalidFieldError:
    error = InvalidFieldError(complaint)
    body = await request.body()
    # `curl -d` sends either of these as a form.
    sent = merged([json_pairs(body)]) or QueryParams(body).multi_items()
    error.advice = salvaged_advice([*request.query_params.multi_items(), *sent], request.headers.get("accept-language"))
    return error


router = rate_limited_router(tags=["Advice"], route_class=_AdviceRoute)


@router.post("/v1/advice", responses=documented(400, 408, 413, 415))
async def give_advice(asked: AdviceRequest, request: Request) -> Advice:
    """What to do next, with or without a photo's shortlist. Nothing is stored."""
    if request.query_params:
        raise await _refusal(request, f"{next(iter(request.query_params))}: send it in the JSON body, not the query.")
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
