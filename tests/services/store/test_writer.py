"""A lone server on SQLite answers first, and writes the row afterwards."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.api import bearer
from tests.support.processes import eventually, serving


def row_ids(folder):
    with closing(sqlite3.connect(folder / "biteai.sqlite3")) as database:
        return {row[0] for row in database.execute("SELECT id FROM predictions")}


def test_a_row_can_be_deleted_or_counted_at_once(tmp_path, bite):
    with serving(tmp_path) as server:
        reviewer = bearer(server.new_token())
        erased = server.predict(bite).json()
        assert server.withdraw(erased["id"], erased["delete_token"]).status_code == 204
        counted = server.predict(bite).json()
        assert server.get("/v1/admin/stats", headers=reviewer).json()["total"]["predictions"] == 1
        unasked = server.predict(bite).json()
        eventually(lambda: row_ids(tmp_path) == {counted["id"], unasked["id"]})


@pytest.mark.slow
def test_a_stop_writes_the_rows_that_are_left(tmp_path, bite):
    with serving(tmp_path) as server:
        ids = {server.predict(bite).json()["id"] for _ in range(3)}
        server.process.terminate()
        server.process.wait(30)
    assert row_ids(tmp_path) == ids
