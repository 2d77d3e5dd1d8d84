"""Listing, statistics and export with 100,000 rows. Uses BITEAI_DATABASE_URL if set, which must be empty.

python -m benchmarks.store
"""

import os
import random
import statistics
import tempfile
import time
import tracemalloc
from datetime import UTC, datetime, timedelta
from pathlib import Path

from biteai.services.config import Config
from biteai.services.store.review.export import export
from biteai.services.store.store import Store
from biteai.services.store.tables import predictions
from tests.support.pictures import saved, skin
from tests.support.processes import serving
from tests.support.stores import reviewer, rows

ROWS = 100_000
LABELS = ("ants", "bed_bugs", "fleas", "mosquitos", "spiders", "ticks")
QUERIES = (
    "submissions",
    "submissions?state=waiting",
    "submissions?state=waiting&cursor=95000",
    "submissions?state=approved&predicted=ticks&region=AU",
    "submissions?install=nobody",
    "stats",
    "stats?format=csv",
)


def made_up_row(number: int) -> dict[str, object]:
    """The worst case: every row has a photo, and most installs are seen only a few times."""
    created = datetime.now(UTC) - timedelta(minutes=5 * (ROWS - number))
    state = random.choices(("waiting", "approved"), (8, 2))[0]
    return {
        **dict.fromkeys(("id", "photo_group", "delete_hash"), f"{random.getrandbits(128):032x}"),
        **{"model_name": "teacher", "model_version": "0", "status": "uncertain", "result": {}, "consented": True},
        "created_at": created,
        "week": created.strftime("%G-W%V"),
        "predicted": random.choice(LABELS),
        "install": f"{random.randrange(ROWS // 3):016x}",
        "region": random.choice(("US", "GB", "AU", None)),
        "state": state,
        "label": random.choice(LABELS) if state == "approved" else None,
        "photo_key": "photo.jpg",
    }


def main() -> None:
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BITEAI_DATA_DIR"] = folder
        store = Store(Config())
        if rows(store):
            raise SystemExit("The database has rows already. Give this an empty one.")
        store.photos.put("photo.jpg", saved(skin(size=(160, 120))))
        with store.database.write() as connection:
            connection.execute(predictions.insert(), [made_up_row(number) for number in range(ROWS)])
            if not store.database.is_sqlite:
                connection.exec_driver_sql("ANALYZE")  # as autovacuum would have, long before this size
        headers = reviewer(store)
        with serving(folder) as service:
            for query in QUERIES:
                replies = [service.get(f"/v1/admin/{query}", headers=headers).raise_for_status() for _ in range(9)]
                print(
                    f"{statistics.median(reply.elapsed.total_seconds() for reply in replies) * 1000:6.0f} ms  {query}"
                )

        tracemalloc.start()
        start = time.perf_counter()
        count = export(store, Path(folder, "export")).total()
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        print(f"export: {count} photos in {time.perf_counter() - start:.0f} s, at most {peak:.1f} MB allocated")


if __name__ == "__main__":
    main()
