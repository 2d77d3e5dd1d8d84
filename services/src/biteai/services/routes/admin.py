import csv
import io
from typing import Annotated, Literal

from fastapi import Depends, Header, Path, Query, Response

from biteai.services.http.problems import documented
from biteai.services.routes.dependencies import ROWS_WRITTEN, State, Token, rate_limited_router
from biteai.services.store.review import reviewers, statistics, submissions
from biteai.services.store.review.conflicts import NOT_SKIN
from biteai.shared.commands import spreadsheet_text
from biteai.shared.errors import InvalidFieldError
from biteai.shared.photos.decoding import decode_photo
from biteai.shared.photos.encoding import encode_jpeg
from biteai.shared.schemas.review import Review, Stats, Submission, SubmissionFilter, SubmissionPage, Tally
from biteai.shared.schemas.settings import Settings

THUMBNAIL_SIZE = 320
_PRIVATE = {"Cache-Control": "no-store"}


def _reviewer(token: Token, state: State, response: Response) -> str:
    response.headers.update(_PRIVATE)
    return reviewers.authenticate(state.store.database, token)


async def _etags(
    if_match: Annotated[str | None, Header(description="The submission's `etag`: 412 if it has changed.")] = None,
) -> list[str] | None:
    return None if if_match in (None, "*") else [etag.strip() for etag in str(if_match).split(",")]


Reviewer = Annotated[str, Depends(_reviewer)]
Etags = Annotated[list[str] | None, Depends(_etags)]
SubmissionId = Annotated[str, Path(alias="id", pattern=r"^[\w-]{1,64}$")]
router = rate_limited_router(401, 503, prefix="/v1/admin", tags=["Review"], dependencies=[Depends(_reviewer)])


@router.get("/submissions")
def list_submissions(wanted: Annotated[SubmissionFilter, Query()], state: State) -> SubmissionPage:
    """Kept photos, a page at a time."""
    return submissions.page(state.store.database, wanted)


@router.get("/submissions/{id}", responses=documented(404))
def find_submission(submission_id: SubmissionId, state: State, response: Response) -> Submission:
    return _with_etag(submissions.find(state.store.database, submission_id), response)


@router.get(
    "/submissions/{id}/photo",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, **documented(404)},
)
def submission_photo(submission_id: SubmissionId, state: State, thumbnail: bool = False) -> Response:
    photo = state.store.photos.get(submissions.photo_key(state.store.database, submission_id))
    if thumbnail:
        photo = encode_jpeg(decode_photo(photo, THUMBNAIL_SIZE))
    return Response(photo, headers=_PRIVATE, media_type="image/jpeg")


@router.put("/submissions/{id}/review", responses=documented(400, 404, 412))
def review_submission(
    submission_id: SubmissionId, review: Review, reviewer: Reviewer, etags: Etags, state: State, response: Response
) -> Submission:
    """Approves a photo with a label, a pattern or both, or rejects it. A later review replaces an earlier one."""
    if review.decision == "approve":
        _check_approval(review, state.settings)
    return _with_etag(submissions.review(state.store.database, submission_id, review, reviewer, etags), response)


@router.delete("/submissions/{id}/review", responses=documented(404, 412))
def reopen_submission(submission_id: SubmissionId, etags: Etags, state: State, response: Response) -> Submission:
    """Takes the review back, so that the photo waits again."""
    return _with_etag(submissions.reopen(state.store.database, submission_id, etags), response)


@router.get("/stats", dependencies=[ROWS_WRITTEN], response_model=Stats, responses={200: {"content": {"text/csv": {}}}})
def stats(state: State, style: Annotated[Literal["json", "csv"], Query(alias="format")] = "json") -> Stats | Response:
    """Counts over the rows that have not expired. The CSV holds `total` and the `by_` lists."""
    counted = statistics.count(state.store.database, *_vocabulary(state.settings))
    if style == "json":
        return counted
    tables = {name.removeprefix("by_"): rows for name, rows in counted if name.startswith("by_")}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["by", *Tally.model_fields])
    for name, tallies in {"total": [counted.total], **tables}.items():
        writer.writerows([name, *(spreadsheet_text(str(value)) for _, value in tally)] for tally in tallies)
    return Response(text.getvalue(), headers=_PRIVATE, media_type="text/csv")


def _vocabulary(settings: Settings) -> tuple[list[str], list[str]]:
    """The served bundle's labels and patterns."""
    return [known.id for known in settings.classes], [known.id for known in settings.patterns]


def _check_approval(review: Review, settings: Settings) -> None:
    labels, patterns = _vocabulary(settings)
    if review.pattern not in (None, *patterns):
        raise InvalidFieldError(f"pattern: it must be one of: {', '.join(patterns)}.")
    if review.label not in (*labels, NOT_SKIN) and not (review.label is None and review.pattern):
        raise InvalidFieldError(f"label: approving needs a pattern alone, or one of: {', '.join(labels)}, {NOT_SKIN}.")
    if review.label == NOT_SKIN and (review.pattern or review.skin_tone):
        raise InvalidFieldError(f"label: a photo that is {NOT_SKIN} has no pattern and no skin tone.")


def _with_etag(submission: Submission, response: Response) -> Submission:
    response.headers["ETag"] = str(submission.etag)
    return submission
