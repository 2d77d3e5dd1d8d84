"""Counts of predictions and reviews."""

from sqlalchemy import Connection, func, select

from biteai.services.store.database import Database
from biteai.services.store.tables import predictions
from biteai.shared.schemas.review import Stats, Tally

MAX_INSTALLS = 100
_STATES = ("waiting", "approved", "rejected")


def count(database: Database) -> Stats:
    with database.read() as connection:
        by_week = sorted(_tally(connection, "week"), key=lambda tally: tally.key)
        sums = {name: sum(getattr(week, name) for week in by_week) for name in ("predictions", *_STATES)}
        return Stats(
            total=Tally(key="all", **sums),
            by_class=_tally(connection, "predicted"),
            by_label=[tally for tally in _tally(connection, "label") if tally.approved],
            by_install=_tally(connection, "install", MAX_INSTALLS),
            by_region=_tally(connection, "region"),
            by_week=by_week,
        )


def _tally(connection: Connection, name: str, limit: int | None = None) -> list[Tally]:
    """Busiest first."""
    column = predictions.c[name]
    counts = [func.count().filter(predictions.c.state == state).label(state) for state in _STATES]
    query = select(func.coalesce(column, "unknown").label("key"), func.count().label("predictions"), *counts)
    rows = connection.execute(query.group_by(column).order_by(func.count().desc(), column).limit(limit))
    return [Tally.model_validate(dict(row)) for row in rows.mappings()]
