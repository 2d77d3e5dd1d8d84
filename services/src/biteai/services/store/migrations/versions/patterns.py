"""The pattern that the model saw, the pattern and skin tone that a reviewer saw, and the order of least certainty."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("predictions", sa.Column("predicted_pattern", sa.String))
    op.add_column("predictions", sa.Column("pattern_confidence", sa.Float))
    op.add_column("predictions", sa.Column("certainty", sa.Integer))
    op.add_column("predictions", sa.Column("pattern", sa.String))
    op.add_column("predictions", sa.Column("skin_tone", sa.Integer))
    _rank_kept_photos()
    kept = sa.text("state IS NOT NULL")
    for name, columns in {"doubt": ["state", "certainty", "number"], "by_consent": ["consented", "state"]}.items():
        op.create_index(f"predictions_{name}", "predictions", columns, sqlite_where=kept, postgresql_where=kept)


def _rank_kept_photos() -> None:
    names = ("number", "state", "predicted", "suggested_label", "certainty")
    table = sa.table("predictions", sa.column("result", sa.JSON), *map(sa.column, names))
    ranks = [
        {
            "kept": row.number,
            "rank": round(1000 * max(row.result.values(), default=0))
            + (2000 if row.suggested_label in (None, "", row.predicted) else 0),
        }
        for row in op.get_bind().execute(sa.select(table).where(table.c.state.is_not(None)))
    ]
    if ranks:
        change = table.update().where(table.c.number == sa.bindparam("kept")).values(certainty=sa.bindparam("rank"))
        op.get_bind().execute(change, ranks)
