from typing import Annotated

from fastapi import APIRouter, Header, Path, Request, Response

from biteai.services.problems import documented
from biteai.services.state import Parts, Token
from biteai.services.store.records import Receipt, Record
from biteai.services.uploads import read_upload, upload_schema
from biteai.shared.advice.rules import advice_on_error
from biteai.shared.schemas.predictions import Prediction

router = APIRouter(tags=["Predictions"])

InstallId = Annotated[str | None, Header(description="A random id for this install. Only its hash is stored.")]
IdempotencyKey = Annotated[
    str | None, Header(description="A random value, repeated on a retry so that it stores once.")
]


@router.post("/v1/predictions", responses=documented(401, 408, 413, 415, 422, 503), openapi_extra=upload_schema())
async def predict(
    request: Request, parts: Parts, x_install_id: InstallId = None, idempotency_key: IdempotencyKey = None
) -> Prediction:
    """Classifies one photo. A photo that is not skin, or too poor to read, is still a 200: see `status`."""
    with parts.metrics.stages.labels("upload").time():
        data, options = await read_upload(request)
    policy = parts.config.keep_uploads
    keep = policy == "all" or (policy == "consented" and options.contribute)
    with advice_on_error(options.answers, options.region):
        prediction, photo = await parts.predictor.predict(data, options, keep, request.receive)
    parts.metrics.predictions.labels(prediction.model.name, prediction.status, "".join(prediction.shortlist[:1])).inc()

    receipt = Receipt.issue(idempotency_key, x_install_id, data, options.model)
    prediction.id = receipt.id
    record = Record(prediction, options, receipt, x_install_id)
    with parts.metrics.stages.labels("store").time():
        if keep:
            failure = await parts.keeper.save_photo(record, photo)
        else:
            failure = await parts.keeper.save_row(record, parts.predictor.has_backlog)
    if failure:
        parts.metrics.store_failures.labels(failure).inc()
    prediction.stored = keep and failure is None
    prediction.not_stored_reason = failure if keep else "disabled" if policy == "none" else "no_consent"
    prediction.delete_token = receipt.delete_token
    return prediction


@router.delete(
    "/v1/predictions/{id}",
    status_code=204,
    responses={
        202: {"description": "Erased; the photo goes when its store is back."},
        **documented(401, 404, 422, 503),
    },
)
def erase(prediction_id: Annotated[str, Path(alias="id")], token: Token, parts: Parts) -> Response:
    """Erases a prediction and its photo. Takes its `delete_token` as the bearer token."""
    return Response(status_code=204 if parts.store.erase(prediction_id, token) else 202)
