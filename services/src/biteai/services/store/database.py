"""Connections, transactions and migrations, on SQLite or PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, Insert, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from biteai.services.config import Config
from biteai.shared.commands import needs_extra
from biteai.shared.errors import SetupError, UnavailableError

_MIGRATION_LOCK = 0x62697465
# Alembic keeps its context in module globals.
_MIGRATING = threading.Lock()


class DatabaseUnavailableError(UnavailableError):
    code = "database_unavailable"


class Database:
    """Connects and migrates on first use, so a service can start, and answer, while its database is down."""

    def __init__(self, config: Config) -> None:
        url = _database_url(config)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._engine = _sqlite_engine(url) if self.is_sqlite else _postgres_engine(url)
        # SQLite makes a second writer poll; within one process, a lock hands over at once.
        self._writer: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        self._migrated = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        self.migrate()
        with self._connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is durable when the block ends. Keep it short."""
        self.migrate()
        with self._transaction() as connection:
            yield connection

    def insert_if_new(self, table: Table) -> Insert:
        return (sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)).on_conflict_do_nothing()

    def migrate(self) -> None:
        """Safe when several replicas start together: the others wait, then find nothing to do."""
        if self._migrated:
            return
        with _MIGRATING, self._transaction() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            alembic = AlembicConfig(attributes={"connection": connection})
            alembic.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            try:
                command.upgrade(alembic, "head")
            except CommandError as error:
                raise SetupError(f"The database is from a newer BiteAI ({error}). Upgrade this one.") from error
        self._migrated = True

    def forget_erased(self) -> None:
        """SQLite's log holds old pages until it is emptied."""
        if self.is_sqlite:
            with self._writer, self._connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._writer, self._connect() as connection:
            if self.is_sqlite:
                # A transaction that starts as a reader fails at once, without waiting, if another process writes.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            raise DatabaseUnavailableError("The database is not available. Try again later.", retry_after=5) from error


def _database_url(config: Config) -> URL:
    if config.database_url is None:
        return URL.create("sqlite", database=str(config.private_dir() / "biteai.sqlite3"))
    complaint = SetupError("BITEAI_DATABASE_URL must look like postgresql://user:password@host/name or sqlite:///file.")
    try:
        url = make_url(config.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise complaint from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        password = config.database_password_file.read_text().strip() if config.database_password_file else None
        return url.set(drivername="postgresql+psycopg", password=password)
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise complaint
    return url


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(url, hide_parameters=True, connect_args={"isolation_level": None, "timeout": 5})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    with needs_extra("postgres"):
        timeouts = {"connect_timeout": 3, "tcp_user_timeout": 10_000}
        return create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_timeout=5, connect_args=timeouts)
