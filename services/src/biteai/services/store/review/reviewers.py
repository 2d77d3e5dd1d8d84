"""Named reviewer tokens. Only their hashes are stored, and there is no default one."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import RowMapping, select

from biteai.services.store.database import Database, insert_for
from biteai.services.store.tables import reviewers
from biteai.shared.errors import InvalidFieldError, NotFoundError, UnauthorizedError
from biteai.shared.withdrawal import sha256_hex

_ACTIVE = reviewers.c.revoked_at.is_(None)


def create(database: Database, name: str) -> str:
    if not (name.strip() and name.isprintable() and len(name) <= 100):
        raise InvalidFieldError("A reviewer's name is 1 to 100 printable characters.")
    token = f"biteai_{secrets.token_hex(24)}"
    row = {"name": name, "token_hash": sha256_hex(token), "created_at": datetime.now(UTC)}
    with database.write() as connection:
        connection.execute(reviewers.delete().where(reviewers.c.name == name, ~_ACTIVE))
        insert = insert_for(connection.dialect.name, reviewers).on_conflict_do_nothing()
        if not connection.execute(insert.execution_options(preserve_rowcount=True), row).rowcount:
            raise InvalidFieldError(f"{name} has a token already. Revoke it first to make a new one.")
    return token


def revoke(database: Database, name: str) -> None:
    with database.write() as connection:
        change = reviewers.update().where(reviewers.c.name == name, _ACTIVE).values(revoked_at=datetime.now(UTC))
        if not connection.execute(change).rowcount:
            raise NotFoundError(f"{name} has no active token. `biteai-server token list` shows who has.")


def everyone(database: Database) -> Sequence[RowMapping]:
    with database.read() as connection:
        query = select(reviewers.c.name, reviewers.c.created_at, reviewers.c.revoked_at).order_by(reviewers.c.name)
        return connection.execute(query).mappings().all()


def authenticate(database: Database, token: str) -> str:
    """The reviewer's name."""
    with database.read() as connection:
        name: str | None = connection.scalar(
            select(reviewers.c.name).where(reviewers.c.token_hash == sha256_hex(token), _ACTIVE)
        )
    if name is None:
        raise UnauthorizedError(
            "The token is wrong or revoked. An operator makes one with `biteai-server token create`."
        )
    return name
