"""Listing, statistics and export with 100,000 rows. Uses BITEAI_DATABASE_URL if set, which must be empty.

Times are processor time with SQLite, which runs in this process, and by the clock with PostgreSQL.

python -m benchmarks.store
"""

import os
import random
import statistics
import tempfile
import time
import timeit
import tracemalloc
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from biteai.services.config import Config
from biteai.services.store.review.export import export
from biteai.services.store.store import Store
from biteai.services.store.tables import predictions
from tests.support.in_process import running_app
from tests.support.pictures import saved, skin
from tests.support.stores import reviewer, rows

ROWS = 100_000
LABELS = ("ants", "bed_bugs", "fleas", "mosquitos", "spiders", "ticks")
PATTERNS = ("bump", "spots", "patch", "sore", "bug")
QUERIES = (
    "submissions",
    "submissions?state=waiting",
    "submissions?state=waiting&cursor=95000",
    "submissions?state=approved&predicted=ticks&region=AU",
    "submissions?install=nobody",
    "submissions?state=waiting&order=newest",
    "submissions?state=waiting&order=least_sure",
    "submissions?state=waiting&order=least_sure&predicted=ticks&cursor=2900-95000",
    "submissions?order=least_sure",
    "submissions?state=approved&conflict=true",
    f"submissions?photo_group={7:032x}",
    "submissions?" + "&".join(f"id={number:032x}" for number in range(24)),
    f"submissions/{7:032x}/photo?thumbnail=true",
    "stats",
    "stats?format=csv",
)


def made_up_row(number: int) -> dict[str, object]:
    """The worst case: every row has a photo, one in ten is a repeat, and most installs are seen only a few times."""
    created = datetime.now(UTC) - timedelta(minutes=5 * (ROWS - number))
    state = random.choices(("waiting", "approved"), (8, 2))[0]
    return {
        **dict.fromkeys(("id", "delete_hash"), f"{number:032x}"),
        "photo_group": f"{random.randrange(ROWS) if number % 10 == 0 else number:032x}",
        **{"model_name": "teacher", "model_version": "0", "status": "uncertain", "result": {}, "consented": True},
        "created_at": created,
        "week": created.strftime("%G-W%V"),
        "predicted": random.choice(LABELS),
        "predicted_pattern": random.choice(PATTERNS),
        "certainty": random.randrange(3000),
        "install": f"{random.randrange(ROWS // 3):016x}",
        "region": random.choice(("US", "GB", "AU", None)),
        "state": state,
        "label": random.choice(LABELS) if state == "approved" else None,
        "pattern": random.choice(PATTERNS) if state == "approved" else None,
        "skin_tone": random.randint(1, 6) if state == "approved" else None,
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
        headers, timer = reviewer(store), time.process_time if store.database.is_sqlite else time.perf_counter
        with running_app(folder) as service:
            for query in QUERIES:
                ask = partial(service.get, f"/v1/admin/{query}", headers=headers)
                ask().raise_for_status()
                seconds = statistics.median(timeit.repeat(ask, timer=timer, repeat=5, number=1))
                print(f"{seconds * 1000:6.0f} ms  {query[:80]}")

        tracemalloc.start()
        start = timer()
        count = export(store, Path(folder, "export"))["donated"]
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        print(f"export: {count} photos in {timer() - start:.0f} s, at most {peak:.1f} MB allocated")


if __name__ == "__main__":
    main()
