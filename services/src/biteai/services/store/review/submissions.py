"""Kept photos as reviewers see them."""

from datetime import UTC, datetime

from sqlalchemy import exists, select

from biteai.services.store.database import Database
from biteai.services.store.tables import predictions
from biteai.shared.errors import NotFoundError
from biteai.shared.schemas.review import Review, Submission, SubmissionFilter, SubmissionPage

_KEPT = predictions.c.state.is_not(None)
_other = predictions.alias("other")
_REPEAT = exists().where(_other.c.photo_group == predictions.c.photo_group, _other.c.number != predictions.c.number)
_SUBMISSIONS = select(predictions, _REPEAT.label("repeat")).where(_KEPT)
_MISSING = "There is no such submission. It may have been withdrawn, or have expired."


def page(database: Database, wanted: SubmissionFilter) -> SubmissionPage:
    filters = wanted.model_dump(exclude={"limit", "cursor"}, exclude_none=True)
    if wanted.region:
        filters["region"] = wanted.region.upper()
    query = _SUBMISSIONS.where(
        predictions.c.number > int(wanted.cursor or 0),
        *(predictions.c[name] == value for name, value in filters.items()),
    )
    with database.read() as connection:
        rows = connection.execute(query.order_by(predictions.c.number).limit(wanted.limit + 1)).mappings().all()
    return SubmissionPage(
        items=[Submission.model_validate(dict(row)) for row in rows[: wanted.limit]],
        next_cursor=str(rows[-2]["number"]) if len(rows) > wanted.limit else None,
    )


def photo_key(database: Database, submission_id: str) -> str:
    with database.read() as connection:
        key: str | None = connection.scalar(select(predictions.c.photo_key).where(predictions.c.id == submission_id))
    if key is None:
        raise NotFoundError(_MISSING)
    return key


def review(database: Database, submission_id: str, decided: Review, reviewer: str) -> Submission:
    approved, this_row = decided.decision == "approve", predictions.c.id == submission_id
    change = predictions.update().values(
        state="approved" if approved else "rejected",
        label=decided.label if approved else None,
        reviewer=reviewer,
        reviewed_at=datetime.now(UTC),
    )
    with database.write() as connection:
        if not connection.execute(change.where(this_row, _KEPT)).rowcount:
            raise NotFoundError(_MISSING)
        return Submission.model_validate(dict(connection.execute(_SUBMISSIONS.where(this_row)).mappings().one()))
