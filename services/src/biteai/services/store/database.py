"""Connections, transactions and migrations, on SQLite or PostgreSQL."""

import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, inspect, make_url, select
from sqlalchemy.dialects import postgresql, sqlite

from biteai.services.config import Config
from biteai.services.store.tables import predictions, store_identity
from biteai.shared.commands import needs_extra
from biteai.shared.errors import SetupError, UnavailableError

_MIGRATION_LOCK = 0x62697465
_MIGRATION_SECONDS = 3600
# Alembic keeps its context in module globals.
_MIGRATING = threading.Lock()
# sqlite3 raises OperationalError for a misspelt column too, so its failures are told apart by their codes.
_SQLITE_OUTAGES = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL),
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM),
    *(sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY),
    *(sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB),
}
# As a standby answers a write, during a failover.
_POSTGRES_READ_ONLY = "25006"


class DatabaseUnavailableError(UnavailableError):
    code = "database_unavailable"


class Database:
    """Connects and migrates on first use, so a service can start, and answer, while its database is down."""

    def __init__(self, config: Config, create: bool = True) -> None:
        url = _database_url(config)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.location = str(url.database) if self.is_sqlite else f"{url.host}/{url.database}"
        if create and config.database_url is None:
            config.private_dir()
        self._engine = _sqlite_engine(url) if self.is_sqlite else _postgres_engine(url, config.database_timeout)
        # An app can be made and never started, and then nothing closes it.
        weakref.finalize(self, self._engine.dispose)
        # SQLite makes a second writer poll; within one process, a lock hands over at once.
        self._writer: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        # As last read, and None until the database has been reached and migrated.
        self.store_id: str | None = None
        if not create and not self._exists():
            self.close()
            raise SetupError(f"There is no store at {self.location}. Check BITEAI_DATA_DIR and BITEAI_DATABASE_URL.")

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

    def read_store_id(self, connection: Connection) -> str:
        """From the database itself, which an operator can replace under a running service."""
        self.store_id = store_id = str(connection.scalar(select(store_identity.c.id)))
        return store_id

    def migrate(self) -> None:
        """Safe when several replicas start together: the others wait, then find nothing to do."""
        if self.store_id:
            return
        with _MIGRATING, self._transaction() as connection:
            if not self.is_sqlite:
                # A migration may be long. The connection is closed afterwards, so that nothing else is as patient.
                connection.connection.driver_connection.patience = _MIGRATION_SECONDS  # type: ignore[union-attr]
                connection.detach()
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            alembic = AlembicConfig(attributes={"connection": connection})
            alembic.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            try:
                command.upgrade(alembic, "head")
            except CommandError as error:
                raise SetupError(f"The database is from a newer BiteAI ({error}). Upgrade this one.") from error
            except exc.DBAPIError as error:
                if _is_outage(error):
                    raise
                raise SetupError(f"The database cannot be migrated: {str(error.orig).splitlines()[0]}.") from error
            store_id = connection.scalar(select(store_identity.c.id))
        # Only after the commit, since other threads take it to mean that the tables are there.
        self.store_id = store_id

    def answers(self) -> bool:
        try:
            # The pool pings a connection as it hands it out.
            with self._connect():
                return True
        except DatabaseUnavailableError:
            return False

    def forget_erased(self) -> None:
        """SQLite's log holds old pages until it is emptied."""
        if self.is_sqlite:
            with self._writer, self._connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    def _exists(self) -> bool:
        # Connecting to SQLite would make the file.
        if self.is_sqlite and not Path(self.location).is_file():
            return False
        with self._connect() as connection:
            return inspect(connection).has_table(predictions.name)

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
            if isinstance(error, exc.DBAPIError) and not _is_outage(error):
                raise
            raise DatabaseUnavailableError("The database is not available. Try again later.", retry_after=5) from error


def insert_for(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that has `on_conflict_do_nothing`."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def lock_ids(connection: Connection, ids: Sequence[str]) -> None:
    """Until the transaction ends, so that an upload and its withdrawal see each other. SQLite has one writer anyway."""
    if connection.dialect.name != "sqlite":
        # In one order everywhere, or two replicas with the same two retries could deadlock.
        keys = sorted(zlib.crc32(text.encode()) for text in ids)
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(key) FROM unnest(%s::bigint[]) AS key", (keys,))


def _is_outage(error: exc.DBAPIError) -> bool:
    """Whether the same statement may work later. Any other error is a bug."""
    if isinstance(error.orig, sqlite3.Error):
        return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES
    read_only = getattr(error.orig, "sqlstate", None) == _POSTGRES_READ_ONLY
    return isinstance(error, exc.OperationalError) or error.connection_invalidated or read_only


def _database_url(config: Config) -> URL:
    if config.database_url is None:
        return URL.create("sqlite", database=str(config.data_dir.expanduser().absolute() / "biteai.sqlite3"))
    complaint = SetupError("BITEAI_DATABASE_URL must look like postgresql://user:password@host/name or sqlite:///file.")
    try:
        url = make_url(config.database_url.get_secret_value())
    except exc.ArgumentError, ValueError:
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


def _postgres_engine(url: URL, seconds: float) -> Engine:
    with needs_extra("postgres"):
        import psycopg

    class ImpatientConnection(psycopg.Connection[Any]):
        """A frozen server still acknowledges packets, and enforces no timeout itself."""

        patience = seconds

        def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
            try:
                return super().wait(gen, interval, timeout or self.patience)
            except psycopg.OperationalError:
                # In the middle of a statement, it is of no further use.
                if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                    self.pgconn.finish()
                raise

    timeouts = {"connect_timeout": 3, "tcp_user_timeout": 10_000}
    engine = create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_timeout=5, connect_args=timeouts)
    event.listen(engine, "do_connect", lambda _, __, args, options: ImpatientConnection.connect(*args, **options))
    return engine
