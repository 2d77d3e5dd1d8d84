"""Kept photos as reviewers see them."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, RowMapping, exists, select, tuple_

from biteai.services.store.database import Database
from biteai.services.store.records import is_disputed
from biteai.services.store.review.conflicts import CONFLICTING_GROUPS, IN_CONFLICT
from biteai.services.store.tables import predictions
from biteai.shared.errors import InvalidFieldError, NotFoundError, ReviewChangedError
from biteai.shared.schemas.review import Review, Submission, SubmissionFilter, SubmissionPage
from biteai.shared.withdrawal import sha256_hex

_KEPT = predictions.c.state.is_not(None)
_other = predictions.alias("other")
_REPEAT = exists().where(_other.c.photo_group == predictions.c.photo_group, _other.c.number != predictions.c.number)
_SUBMISSIONS = select(predictions, _REPEAT.label("repeat"), IN_CONFLICT.label("conflict")).where(_KEPT)
_MISSING = "There is no such submission. It may have been withdrawn, or have expired."
_UNREVIEWED = {"state": "waiting"} | dict.fromkeys(("label", "pattern", "skin_tone", "reviewer", "reviewed_at"))


def page(database: Database, wanted: SubmissionFilter) -> SubmissionPage:
    newest = wanted.order == "newest"
    keys = [predictions.c.certainty, predictions.c.number] if wanted.order == "least_sure" else [predictions.c.number]
    query = select(predictions.c.number).where(_KEPT, *_conditions(wanted))
    if wanted.cursor:
        last = tuple(map(int, wanted.cursor.split("-")))
        if len(last) != len(keys):
            raise InvalidFieldError("cursor: it belongs to another order.")
        query = query.where(tuple_(*keys) < last if newest else tuple_(*keys) > last)
    order = [key.desc() if newest else key.asc() for key in keys]
    # The page is chosen first, so that only its own rows are searched for repeats.
    chosen = predictions.c.number.in_(query.order_by(*order).limit(wanted.limit + 1).correlate(None))
    with database.read() as connection:
        rows = connection.execute(_SUBMISSIONS.where(chosen).order_by(*order)).mappings().all()
    return SubmissionPage(
        items=[_submission(row) for row in rows[: wanted.limit]],
        next_cursor="-".join(str(rows[-2][key.name]) for key in keys) if len(rows) > wanted.limit else None,
    )


def find(database: Database, submission_id: str) -> Submission:
    with database.read() as connection:
        return _find(connection, submission_id)


def photo_key(database: Database, submission_id: str) -> str:
    with database.read() as connection:
        key: str | None = connection.scalar(select(predictions.c.photo_key).where(predictions.c.id == submission_id))
    if key is None:
        raise NotFoundError(_MISSING)
    return key


def review(
    database: Database, submission_id: str, decided: Review, reviewer: str, etags: Collection[str] | None = None
) -> Submission:
    """With `etags`, only if the submission still has one of them."""
    approved = decided.decision == "approve"
    findings = decided.model_dump(exclude={"decision"}) if approved else {}
    signed = {"state": "approved" if approved else "rejected", "reviewer": reviewer, "reviewed_at": datetime.now(UTC)}
    return _change(database, submission_id, _UNREVIEWED | findings | signed, etags)


def reopen(database: Database, submission_id: str, etags: Collection[str] | None = None) -> Submission:
    return _change(database, submission_id, _UNREVIEWED, etags)


def _change(
    database: Database, submission_id: str, values: Mapping[str, object], etags: Collection[str] | None
) -> Submission:
    this_row = predictions.c.id == submission_id
    with database.write() as connection:
        connection.execute(select(predictions.c.number).where(this_row).with_for_update())
        before = _find(connection, submission_id)
        if etags is not None and before.etag not in etags:
            now = f"{before.reviewer} has {before.state} it" if before.reviewer else "it is waiting"
            raise ReviewChangedError(f"The photo's review has changed since you read it: {now}. Nothing was saved.")
        connection.execute(predictions.update().where(this_row).values(dict(values)))
        return _find(connection, submission_id)


def _conditions(wanted: SubmissionFilter) -> list[ColumnElement[bool]]:
    equal = wanted.model_dump(exclude={"id", "conflict", "order", "limit", "cursor"}, exclude_none=True)
    if wanted.region:
        equal["region"] = wanted.region.upper()
    conditions = [predictions.c[name] == value for name, value in equal.items()]
    if wanted.id is not None:
        conditions.append(predictions.c.id.in_(wanted.id))
    if wanted.conflict is not None:
        conflicting = predictions.c.photo_group.in_(CONFLICTING_GROUPS)
        conditions.append(conflicting if wanted.conflict else ~conflicting)
    return conditions


def _find(connection: Connection, submission_id: str) -> Submission:
    row = connection.execute(_SUBMISSIONS.where(predictions.c.id == submission_id)).mappings().first()
    if row is None:
        raise NotFoundError(_MISSING)
    return _submission(row)


def _submission(row: RowMapping) -> Submission:
    derived = {
        "etag": f'"{sha256_hex(str([row[name] for name in _UNREVIEWED]))[:16]}"',
        "confidence": row["result"].get(row["predicted"]),
        "disputed": is_disputed(row["suggested_label"], row["predicted"]),
    }
    return Submission.model_validate(dict(row) | derived)
