"""Records what a release writes, for every later version to open. Run it with that release installed:

    python -P tests/upgrade/record.py tests/upgrade/RELEASE [EMPTY_POSTGRESQL_URL]

It uses only the release's commands, HTTP API and client. With a URL it needs `pg_dump`.
"""

import hashlib
import json
import os
import runpy
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import onnx
from PIL import ImageOps

from biteai.client import Client

pictures = runpy.run_path(str(Path(__file__).parents[1] / "support/pictures.py"))
skin, saved = pictures["skin"], pictures["saved"]
SERVER = Path(sys.executable).with_name("biteai-server")
SIZE = (160, 120)


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def made_up_model(folder, name, classes, weights, bias, **more):
    """Its logits are a linear function of the photo's mean colour, and its attention is even."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        {name} (uint8[N, 32, 32, 3] pixels) => (float[N, {len(classes)}] logits, float[1, 2, 2] attention) {{
            values = Cast<to = 1>(pixels)
            colour = ReduceMean<axes = [1, 2], keepdims = 0>(values)
            logits = Gemm(colour, weights, bias)
            attention = Constant<value = float[1, 2, 2] {{0.25, 0.25, 0.25, 0.25}}>()
        }}""")
    for key, values in {"weights": weights, "bias": bias}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(values, np.float32), key))
    content = model.SerializeToString()
    (folder / f"{name}.onnx").write_bytes(content)
    sha256 = hashlib.sha256(content).hexdigest()
    file = {"format": "onnx", "name": f"{name}.onnx", "bytes": len(content), "sha256": sha256}
    entry = {"name": name, "version": sha256[:12], "classes": classes, "threshold": 0.7, "files": [file]}
    return entry | {"preprocessing": {"size": [32, 32]}} | more


def record_bundle(folder):
    folder.mkdir(parents=True)
    classes, weights = ["fleas", "mosquitos", "ticks"], [[0.02, 0, 0], [0, 0.01, 0], [0, 0, 0.005]]
    calibration = {"temperature": 0.8, "shortlist_mass": 0.9, "serious": ["ticks"], "max_serious": 0.1}
    models = [
        made_up_model(folder, "gate", ["not_skin", "skin"], [[0, 0.2], [0, 0], [0, -0.2]], [4, 0]),
        made_up_model(folder, "teacher", classes, weights, [0, 0, 0], calibration=calibration),
        made_up_model(folder, "student", classes, weights, [-2, 0, 1], calibration=calibration),
    ]
    write_json(folder / "manifest.json", {"format_version": 1, "models": models})
    with Client(models=folder) as client:
        results = {name: client.classify(skin(), model=name, attention=True) for name in ("teacher", "student")}
    fields = {"status", "label", "shortlist", "probabilities", "attention", "model"}
    write_json(folder.with_suffix(".json"), {name: one.model_dump(include=fields) for name, one in results.items()})


@contextmanager
def serving(bundle):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with (
        subprocess.Popen([SERVER, "serve", "--port", str(port), "--models", bundle]) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as http,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    http.get("/readyz")
                    break
                time.sleep(0.2)
            yield http
        finally:
            process.terminate()


def fill_store(http):
    """A photo in each state, a repeat, a row with no photo, and reviewers. Returns what the service says of them."""

    def token(*arguments):
        return subprocess.check_output([SERVER, "token", *arguments], text=True).strip()

    def send(photo, headers=None, **fields):
        reply = http.post("/v1/predictions", files={"file": saved(photo)}, data=fields, headers=headers)
        return {key: reply.json()[key] for key in ("id", "delete_token")}

    tokens = {name: token("create", name) for name in ("active", "revoked")}
    token("revoke", "revoked")
    with Client(str(http.base_url)) as client:
        approved = client.classify(skin(0, SIZE), contribute=True, suggested_label="fleas", how_known="saw_it")
    receipts = {
        "approved": approved.model_dump(include={"id", "delete_token"}),
        "repeat": send(ImageOps.mirror(skin(0, SIZE)), contribute=True, region="GB"),
        "rejected": send(skin(1, SIZE), {"X-Install-Id": "a phone"}, contribute=True, region="AU"),
        "no photo": send(skin(2, SIZE), region="US"),
    }
    http.headers["Authorization"] = f"Bearer {tokens['active']}"
    for name, review in (("approved", {"decision": "approve", "label": "fleas"}), ("rejected", {"decision": "reject"})):
        http.put(f"/v1/admin/submissions/{receipts[name]['id']}/review", json=review).raise_for_status()
    submissions, stats = http.get("/v1/admin/submissions").json()["items"], http.get("/v1/admin/stats").json()
    return {"tokens": tokens, "receipts": receipts, "submissions": submissions, "stats": stats}


def record_store(folder, bundle, database_url=None):
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_DATA_HOME=home, XDG_CACHE_HOME=home, BITEAI_DATABASE_URL=database_url or "")
        with serving(bundle) as http:
            replies, schemas = fill_store(http), http.get("/openapi.json").json()["components"]["schemas"]
        ignored = shutil.ignore_patterns("*.lock", "*.onnx")
        for part in ("server", "client"):
            shutil.copytree(Path(home, "biteai", part), folder / part, ignore=ignored)
    write_json(folder / "replies.json", replies)
    (folder.parent / "schemas.json").write_text(json.dumps(schemas) + "\n")
    if database_url:
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", database_url], text=True)
        lines = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
        (folder / "database.sql").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    release = Path(sys.argv[1]).absolute()
    record_bundle(release / "bundle")
    record_store(release / "sqlite-folder", release / "bundle")
    for url in sys.argv[2:]:
        record_store(release / "postgres-s3", release / "bundle", url)
