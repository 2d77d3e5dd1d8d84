"""Approved photos as a data set that training reads."""

import csv
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from sqlalchemy import RowMapping, select

from biteai.services.store.review import reviewers, submissions
from biteai.services.store.review.conflicts import IN_CONFLICT
from biteai.services.store.store import Store
from biteai.services.store.tables import predictions
from biteai.shared.errors import NotFoundError, SetupError

COLUMNS = ("path", "label", "group", "split", "source", "pattern", "skin_tone", "donor", "consented")
Outcome = Literal["donated", "kept_without_consent", "in_conflict"]
# It holds the id of the store that was exported.
_MARKER = ".biteai-export"
_PAGE = 500


def export(store: Store, folder: Path) -> Counter[Outcome]:
    """Replaces an earlier export in `folder`, so that withdrawn photos go. Counts the approved photos."""
    fresh, photos = folder / ".partial", folder / "photos"
    store.database.migrate()
    try:
        _check_replaceable(store, folder)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / _MARKER).touch()
        shutil.rmtree(fresh, ignore_errors=True)
        try:
            (fresh / "photos").mkdir(parents=True)
            counts = _write(store, fresh)
            if photos.exists():
                photos.rename(fresh / "previous")
            (fresh / "photos").rename(photos)
            (fresh / "photos.csv").replace(folder / "photos.csv")
            (folder / _MARKER).write_text(str(store.database.store_id))
        finally:
            shutil.rmtree(fresh)
    except OSError as error:
        raise SetupError(f"Cannot write the export to {folder}: {error.strerror}.") from error
    return counts


def _check_replaceable(store: Store, folder: Path) -> None:
    if not any((folder / name).exists() for name in (".partial", "photos", "photos.csv")):
        return
    if not (folder / _MARKER).exists():
        raise SetupError(f"{folder} holds photos that are not from an export. Choose an empty or new folder.")
    source = (folder / _MARKER).read_text()
    # An export by 9a64742 names no store, but it cannot be from one that never had a reviewer.
    if source != store.database.store_id if source else not reviewers.everyone(store.database):
        raise SetupError(
            f"The export in {folder} is not from the store at {store.database.location}. "
            "Check BITEAI_DATA_DIR and BITEAI_DATABASE_URL, or choose another folder."
        )


def _write(store: Store, folder: Path) -> Counter[Outcome]:
    counts: Counter[Outcome] = Counter()
    with (folder / "photos.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        for row in _approved(store):
            if row["conflict"]:
                counts["in_conflict"] += 1
            elif content := _photo(store, row):
                path = f"photos/{row['id']}.jpg"
                source: Outcome = "donated" if row["consented"] else "kept_without_consent"
                (folder / path).write_bytes(content)
                listed = {"path": path, "group": f"group-{row['photo_group']}", "split": "train", "source": source}
                writer.writerow({**row, **listed, "donor": row["install"], "consented": str(row["consented"]).lower()})
                counts[source] += 1
    return counts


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
    query = select(predictions, IN_CONFLICT.label("conflict"))
    query = query.where(columns.state == "approved").order_by(columns.number).limit(_PAGE)
    while True:
        with store.database.read() as connection:
            rows = connection.execute(query.where(columns.number > after)).mappings().all()
        if not rows:
            return
        yield from rows
        after = rows[-1]["number"]
