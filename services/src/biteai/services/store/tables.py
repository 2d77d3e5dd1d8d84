"""The schema. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    TypeDecorator,
    text,
)


class UtcTime(TypeDecorator[datetime]):
    """SQLite forgets time zones, so both databases hold plain UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()
_KEPT = text("state IS NOT NULL")

predictions = Table(
    "predictions",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("created_at", UtcTime, nullable=False),
    Column("week", String, nullable=False),
    Column("model_name", String, nullable=False),
    Column("model_version", String, nullable=False),
    Column("status", String, nullable=False),
    Column("predicted", String, nullable=False),
    Column("result", JSON, nullable=False),
    Column("predicted_pattern", String),
    Column("pattern_confidence", Float),
    Column("install", String),
    Column("region", String),
    Column("delete_hash", String, nullable=False),
    # The rest is null unless the photo was kept.
    Column("state", String),
    Column("photo_key", String),
    Column("photo_group", String),
    Column("consented", Boolean),
    Column("suggested_label", String),
    Column("how_known", String),
    Column("certainty", Integer),
    Column("label", String),
    Column("pattern", String),
    Column("skin_tone", Integer),
    Column("reviewer", String),
    Column("reviewed_at", UtcTime),
    Index("predictions_queue", "state", "number"),
    Index("predictions_age", "state", "created_at"),
    Index("predictions_group", "photo_group"),
    # Partial, so that a prediction whose photo is not kept pays nothing for them.
    Index("predictions_doubt", "state", "certainty", "number", sqlite_where=_KEPT, postgresql_where=_KEPT),
    Index("predictions_by_consent", "consented", "state", sqlite_where=_KEPT, postgresql_where=_KEPT),
    # The tallies read these and never the table.
    *(Index(f"predictions_by_{name}", name, "state") for name in ("predicted", "label", "install", "region", "week")),
)

# Four rows a kept photo, one for each quarter of its perceptual hash.
likenesses = Table(
    "likenesses",
    metadata,
    Column("prediction_id", ForeignKey(predictions.c.id, ondelete="CASCADE"), primary_key=True),
    Column("band", Integer, primary_key=True, index=True),
    Column("hash", String, nullable=False),
)

# Photos that no row owns: one being written, or one being erased. After a crash, the sweep finds them here.
loose_photos = Table(
    "loose_photos",
    metadata,
    Column("key", String, primary_key=True),
    Column("erase_after", UtcTime, nullable=False),
)

# Withdrawn predictions, so that a late or repeated upload is not stored.
tombstones = Table(
    "tombstones",
    metadata,
    Column("id", String, primary_key=True),
    Column("expires_at", UtcTime, nullable=False, index=True),
)

# One row. Its random id tells a donor whether "not found" comes from the store that their photo went to.
store_identity = Table("store_identity", metadata, Column("id", String, primary_key=True))

reviewers = Table(
    "reviewers",
    metadata,
    Column("name", String, primary_key=True),
    Column("token_hash", String, nullable=False, unique=True),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
)
