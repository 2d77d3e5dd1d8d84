import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

from anyio.from_thread import start_blocking_portal

from biteai.services.config import Config
from biteai.services.store.store import Store
from biteai.services.store.tables import tombstones
from tests.support.api import Api
from tests.support.in_process import AppTransport
from tests.support.processes import ROOT, eventually


def test_the_documented_mount_serves_and_expires(tmp_path, monkeypatch, bite):
    monkeypatch.setenv("BITEAI_DATA_DIR", str(tmp_path))
    with closing(Store(Config()).database) as database, database.write() as connection:
        connection.execute(tombstones.insert(), {"id": "0" * 32, "expires_at": datetime.now(UTC) - timedelta(1)})
    example = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)[1], example)
    host = example["app"]
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(host.router.lifespan_context(host)):
        api = Api("http://host.test/biteai", transport=AppTransport(host, portal))
        assert api.predict(bite, contribute=True).json()["stored"]
        eventually(lambda: api.donation_status("0" * 32, "any").json()["state"] == "not_stored")
