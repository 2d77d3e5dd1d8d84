from functools import partial
from typing import Annotated

from fastapi import Path, Request, Response

from biteai.services.http.problems import documented, explaining, problem_of
from biteai.services.http.uploads import UPLOAD_OPENAPI, Upload
from biteai.services.inference.classifying import Job, Storage
from biteai.services.routes.dependencies import ROWS_WRITTEN, State, Token, rate_limited_router, state_of
from biteai.services.store import erasure
from biteai.services.store.records import Receipt, Record
from biteai.shared.advice.rules import advice_on_error
from biteai.shared.errors import NotFoundError
from biteai.shared.schemas.predictions import DonationStatus, NotStoredReason, Prediction, PredictionOptions
from biteai.shared.schemas.settings import KeepUploads

STORE_ID_HEADER = "X-Store-Id"
router = rate_limited_router(401, 503, tags=["Predictions"])

PredictionId = Annotated[str, Path(alias="id")]
# The route reads these itself, and writes its own reply: FastAPI takes as long over them as the photo's checks do.
_HEADERS = {
    "x-install-id": "A random id for this install. Only its hash is stored.",
    "idempotency-key": "A random value, repeated on a retry so that it stores once.",
}
_PARAMETERS = [
    {"name": name, "in": "header", "required": False, "schema": {"type": "string"}, "description": description}
    for name, description in _HEADERS.items()
]


@router.post(
    "/v1/predictions",
    response_model=Prediction,
    responses=documented(408, 413, 415),
    openapi_extra={"parameters": _PARAMETERS, **UPLOAD_OPENAPI},
)
async def predict(request: Request) -> Response:
    """Classifies one photo. A photo that is not skin, or too poor to read, is still a 200: see `status`.

    The photo may also be the whole body, with a `Content-Type` of `image/*` and the other fields in the query.
    """
    state = state_of(request)
    install_id, idempotency_key = map(request.headers.get, _HEADERS)
    state.admission.check_api_key(request)
    upload = Upload(request)
    with upload.advising(), explaining():
        state.predictor.check_room()
        with state.metrics.stage("upload").time():
            data, options = await upload.read()
    reason = _why_not_keep(state.config.keep_uploads, options)
    with advice_on_error(options.answers, options.region, options.language), explaining():
        outcome = await state.predictor.predict(Job(data, options, reason is None), request.receive)
        findings, quota = outcome.findings, None
        state.metrics.predictions(findings.model_name, findings.status, findings.top_class).inc()

        receipt = Receipt.issue(options, idempotency_key, install_id, data)
        record = Record(findings, options, receipt, install_id)
        with state.metrics.stage("store").time():
            if outcome.photo:
                take_donation = partial(state.admission.take_donation, request)
                reason, quota = await state.writer.save_photo(record, outcome.photo, take_donation)
            else:
                await state.writer.save_row(record, state.predictor.has_backlog)
    storage = Storage(
        id=receipt.id,
        stored=reason is None,
        not_stored_reason=reason,
        quota=quota,
        delete_token=receipt.delete_token,
        store_id=state.store.database.store_id,
    )
    return Response(outcome.reply(storage), media_type="application/json")


def _why_not_keep(policy: KeepUploads, options: PredictionOptions) -> NotStoredReason | None:
    """The stricter of what the operator allows and what the person was told."""
    if policy == "none":
        return "disabled"
    policies = {policy, options.told_keep}
    return "no_consent" if "none" in policies or ("consented" in policies and not options.contribute) else None


@router.get("/v1/predictions/{id}", dependencies=[ROWS_WRITTEN])
def donation_status(prediction_id: PredictionId, token: Token, state: State, response: Response) -> DonationStatus:
    """Whether the prediction's photo is stored. Takes its `delete_token` as the bearer token."""
    response.headers["Cache-Control"] = "no-store"
    return erasure.status(state.store, prediction_id, token)


@router.delete(
    "/v1/predictions/{id}",
    status_code=204,
    dependencies=[ROWS_WRITTEN],
    responses={202: {"description": "Withdrawn, but the photo is not yet certainly gone."}, **documented(404)},
)
def erase(prediction_id: PredictionId, token: Token, state: State) -> Response:
    """Erases a prediction and its photo. Takes its `delete_token` as the bearer token.

    A 404 means that the photo is gone only if the header `X-Store-Id` names the store that it was sent to.
    """
    outcome = erasure.withdraw(state.store, prediction_id, token)
    if outcome.state == "not_stored":
        response = problem_of(NotFoundError("There is no such prediction. It may have been erased, or have expired."))
    else:
        response = Response(status_code=204 if outcome.state == "erased" else 202)
    response.headers[STORE_ID_HEADER] = outcome.store_id
    return response
