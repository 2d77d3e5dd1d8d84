"""Predictions with their review, likenesses, loose photos and reviewers."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    required = ("week", "model_name", "model_version", "status", "predicted", "delete_hash")
    optional = ("install", "region", "state", "photo_key", "photo_group", "suggested_label", "how_known", "label")
    op.create_table(
        "predictions",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("created_at", sa.DateTime, nullable=False),
        *(sa.Column(name, sa.String, nullable=False) for name in required),
        *(sa.Column(name, sa.String) for name in (*optional, "reviewer")),
        sa.Column("consented", sa.Boolean),
        sa.Column("reviewed_at", sa.DateTime),
        sa.Column("result", sa.JSON, nullable=False),
    )
    op.create_index("predictions_queue", "predictions", ["state", "number"])
    op.create_index("predictions_age", "predictions", ["state", "created_at"])
    op.create_index("predictions_group", "predictions", ["photo_group"])
    for name in ("predicted", "label", "install", "region", "week"):
        op.create_index(f"predictions_by_{name}", "predictions", [name, "state"])
    op.create_table(
        "likenesses",
        sa.Column("prediction_id", sa.String, sa.ForeignKey("predictions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("band", sa.Integer, primary_key=True, index=True),
        sa.Column("hash", sa.String, nullable=False),
    )
    op.create_table(
        "loose_photos",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("erase_after", sa.DateTime, nullable=False),
    )
    op.create_table(
        "reviewers",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("token_hash", sa.String, nullable=False, unique=True),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
    )
