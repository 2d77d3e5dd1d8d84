"""Counts of predictions and reviews, how often reviewers agreed with each model, and what training lacks."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, case, func, select

from biteai.services.store.database import Database
from biteai.services.store.review.conflicts import CONFLICTING_GROUPS
from biteai.services.store.tables import predictions
from biteai.shared.schemas.review import SKIN_TONES, Coverage, ModelAgreement, ReviewState, Stats, Tally

MAX_INSTALLS = 100
_STATES = get_args(ReviewState)
_KEY_NAMES = {None: "unknown", True: "donated", False: "kept_without_consent"}
_columns = predictions.c
_APPROVED = _columns.state == "approved"


def count(database: Database, labels: Sequence[str], patterns: Sequence[str]) -> Stats:
    """`labels` and `patterns` are those that the served bundle knows."""
    with database.read() as connection:
        by_week = sorted(_tally(connection, _columns.week), key=lambda tally: tally.key)
        sums = {name: sum(getattr(week, name) for week in by_week) for name in ("predictions", *_STATES)}
        conflicts = connection.scalars(CONFLICTING_GROUPS).all()
        known = {"pattern": patterns, "label": labels, "skin_tone": [str(tone) for tone in SKIN_TONES]}
        return Stats(
            total=Tally(key="all", **sums),
            by_class=_tally(connection, _columns.predicted),
            by_label=_tally(connection, _columns.label, _columns.label.is_not(None)),
            by_install=_tally(connection, _columns.install, limit=MAX_INSTALLS),
            by_region=_tally(connection, _columns.region),
            by_week=by_week,
            by_consent=_tally(connection, _columns.consented, _columns.state.is_not(None)),
            agreement=_agreement(connection),
            coverage=_coverage(connection, known, set(conflicts)),
            conflicts=len(conflicts),
        )


def _tally(
    connection: Connection, key: ColumnElement[Any], *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Tally]:
    """Busiest first."""
    counts = [func.count().filter(_columns.state == state).label(state) for state in _STATES]
    key = key.label("key")
    query = select(key, func.count().label("predictions"), *counts).where(*conditions)
    rows = connection.execute(query.group_by(key).order_by(func.count().desc(), key).limit(limit))
    return [Tally.model_validate({**row, "key": _KEY_NAMES.get(row["key"], row["key"])}) for row in rows.mappings()]


def _agreement(connection: Connection) -> list[ModelAgreement]:
    # Each is null, and so not counted, where either side gave no answer.
    same_label = _columns.label == _columns.predicted
    same = {
        "label": same_label,
        "confident_label": case((_columns.status == "confident", same_label)),
        "pattern": _columns.pattern == _columns.predicted_pattern,
    }
    model = (_columns.model_name.label("name"), _columns.model_version.label("version"))
    query = select(
        *model,
        *(func.count(test).label(f"{name}_compared") for name, test in same.items()),
        *(func.count().filter(test).label(f"{name}_agreed") for name, test in same.items()),
    )
    rows = connection.execute(query.where(_APPROVED).group_by(*model).order_by(func.min(_columns.number).desc()))
    return [
        ModelAgreement.model_validate(
            {**row, **{name: {"compared": row[f"{name}_compared"], "agreed": row[f"{name}_agreed"]} for name in same}}
        )
        for row in rows.mappings()
    ]


def _coverage(connection: Connection, known: dict[str, Sequence[str]], conflicts: set[str]) -> list[Coverage]:
    """In one pass over the approved photos, where SQL would take one for each kind."""
    found: dict[tuple[str, str], tuple[set[str], set[str | None]]] = defaultdict(lambda: (set(), set()))
    found.update({(kind, key): (set(), set()) for kind, keys in known.items() for key in keys})
    query = select(_columns.photo_group, _columns.install, *(_columns[kind] for kind in known))
    for group, install, *values in connection.execute(query.where(_APPROVED, _columns.consented)).all():
        for kind, value in zip(known, values, strict=True):
            if value is not None and group not in conflicts:
                groups, donors = found[kind, str(value)]
                groups.add(group)
                donors.add(install)
    coverage = [
        Coverage.model_validate({"kind": kind, "key": key, "photos": len(groups), "donors": len(donors - {None})})
        for (kind, key), (groups, donors) in found.items()
    ]
    return sorted(coverage, key=lambda item: (item.photos, item.donors))
