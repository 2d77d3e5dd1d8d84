import csv
import io
from typing import Annotated, Literal

from fastapi import Depends, Path, Query, Response

from biteai.services.http.problems import documented
from biteai.services.routes.dependencies import State, Token, rate_limited_router
from biteai.services.store.review import reviewers, statistics, submissions
from biteai.shared.commands import spreadsheet_text
from biteai.shared.errors import InvalidFieldError
from biteai.shared.schemas.models import GATE_CLASSES
from biteai.shared.schemas.review import Review, Stats, Submission, SubmissionFilter, SubmissionPage, Tally

_PRIVATE = {"Cache-Control": "no-store"}


def _reviewer(token: Token, state: State, response: Response) -> str:
    response.headers.update(_PRIVATE)
    return reviewers.authenticate(state.store.database, token)


Reviewer = Annotated[str, Depends(_reviewer)]
SubmissionId = Annotated[str, Path(alias="id", pattern=r"^[\w-]{1,64}$")]
router = rate_limited_router(401, 503, prefix="/v1/admin", tags=["Review"], dependencies=[Depends(_reviewer)])


@router.get("/submissions")
def list_submissions(wanted: Annotated[SubmissionFilter, Query()], state: State) -> SubmissionPage:
    """Kept photos, oldest first."""
    return submissions.page(state.store.database, wanted)


@router.get(
    "/submissions/{id}/photo",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, **documented(404)},
)
def submission_photo(submission_id: SubmissionId, state: State) -> Response:
    key = submissions.photo_key(state.store.database, submission_id)
    return Response(state.store.photos.get(key), headers=_PRIVATE, media_type="image/jpeg")


@router.put("/submissions/{id}/review", responses=documented(400, 404))
def review_submission(submission_id: SubmissionId, review: Review, reviewer: Reviewer, state: State) -> Submission:
    """Approves a photo with a label, or rejects it. A later review replaces an earlier one."""
    labels = [*(known.id for known in state.settings.classes), GATE_CLASSES[0]]
    if review.decision == "approve" and review.label not in labels:
        raise InvalidFieldError(f"label: approving needs one of: {', '.join(labels)}.")
    return submissions.review(state.store.database, submission_id, review, reviewer)


@router.get("/stats", response_model=Stats, responses={200: {"content": {"text/csv": {}}}})
def stats(state: State, style: Annotated[Literal["json", "csv"], Query(alias="format")] = "json") -> Stats | Response:
    """Counts over the rows that have not expired."""
    counted = statistics.count(state.store.database)
    if style == "json":
        return counted
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["by", *Tally.model_fields])
    for name, tallies in (counted.model_dump() | {"total": [counted.total.model_dump()]}).items():
        writer.writerows(
            [name.removeprefix("by_"), *(spreadsheet_text(str(v)) for v in row.values())] for row in tallies
        )
    return Response(text.getvalue(), headers=_PRIVATE, media_type="text/csv")
