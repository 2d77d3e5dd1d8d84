"""Approved photos as a data set that training reads."""

import csv
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import RowMapping, select

from biteai.services.store.review import submissions
from biteai.services.store.store import Store
from biteai.services.store.tables import predictions
from biteai.shared.errors import NotFoundError, SetupError

_MARKER = ".biteai-export"
_PAGE = 500


def export(store: Store, folder: Path) -> int:
    """Replaces an earlier export in `folder`, so that withdrawn photos go. Returns how many photos it holds."""
    fresh, photos = folder / ".partial", folder / "photos"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (folder / _MARKER).exists() and any(path.exists() for path in (fresh, photos, folder / "photos.csv")):
            raise SetupError(f"{folder} holds photos that are not from an export. Choose an empty or new folder.")
        (folder / _MARKER).touch()
        shutil.rmtree(fresh, ignore_errors=True)
        (fresh / "photos").mkdir(parents=True)
        count = _write(store, fresh)
        if photos.exists():
            photos.rename(fresh / "previous")
        (fresh / "photos").rename(photos)
        (fresh / "photos.csv").replace(folder / "photos.csv")
        shutil.rmtree(fresh)
    except OSError as error:
        raise SetupError(f"Cannot write the export to {folder}: {error.strerror}.") from error
    return count


def _write(store: Store, folder: Path) -> int:
    count = 0
    with (folder / "photos.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "label", "group", "split", "source"])
        for row in _approved(store):
            if content := _photo(store, row):
                path = f"photos/{row['id']}.jpg"
                (folder / path).write_bytes(content)
                writer.writerow([path, row["label"], f"donated-{row['photo_group']}", "train", "donated"])
                count += 1
    return count


def _photo(store: Store, row: RowMapping) -> bytes | None:
    """None if it was withdrawn while the export ran."""
    with suppress(NotFoundError):
        return store.photos.get(row["photo_key"])
    try:
        submissions.photo_key(store.database, row["id"])
    except NotFoundError:
        return None
    raise SetupError(f"The photo store lacks {row['photo_key']}. Check BITEAI_PHOTO_STORE_URL, or reject {row['id']}.")


def _approved(store: Store) -> Iterator[RowMapping]:
    """A page at a time, holding no transaction open while photos are fetched."""
    columns, after = predictions.c, 0
    query = select(columns.number, columns.id, columns.label, columns.photo_key, columns.photo_group)
    query = query.where(columns.state == "approved").order_by(columns.number).limit(_PAGE)
    while True:
        with store.database.read() as connection:
            rows = connection.execute(query.where(columns.number > after)).mappings().all()
        if not rows:
            return
        yield from rows
        after = rows[-1]["number"]
