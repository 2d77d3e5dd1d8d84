"""Clients that the usual tools make from /openapi.json."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.processes import BIN, ROOT, require, succeed

pytestmark = pytest.mark.slow

PYTHON = """
import json, sys
from generated import Client
from generated.api.predictions import predict_v1_predictions_post as predict
from generated.models import PredictionForm
from generated.types import File

with open("arm.jpg", "rb") as photo:
    form = PredictionForm(file=File(photo), answers='{"faint": true}', region="GB", attention=True)
    print(json.dumps(predict.sync(client=Client(sys.argv[1]), body=form).to_dict()))
"""
TYPESCRIPT = """
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { paths } from "./api.js";

const { data, error } = await createClient<paths>({ baseUrl: process.argv[2] }).POST("/v1/predictions", {
  body: { file: "arm.jpg", answers: '{"faint": true}', region: "GB", attention: true },
  bodySerializer({ file, ...fields }) {
    const form = new FormData();
    form.append("file", new Blob([readFileSync(file)]));
    for (const [name, value] of Object.entries(fields)) form.append(name, String(value));
    return form;
  },
});
console.log(JSON.stringify(data?.shortlist ? data : error));
"""


@pytest.fixture
def folder(tmp_path, service, bite):
    (tmp_path / "openapi.json").write_bytes(service.get("/openapi.json").content)
    (tmp_path / "arm.jpg").write_bytes(bite)
    return tmp_path


def assert_classified(output):
    result = json.loads(output)
    assert result["shortlist"] and result["attention"]
    assert (result["advice"]["urgency"], result["advice"]["emergency_number"]) == ("emergency", "999")


def test_python(folder, service):
    # Beside the project's packages and not among them, since it asks for an older httpx.
    tools, packages = folder / "tools", ["openapi-python-client==0.29.1", "attrs", "ruamel.yaml"]
    succeed("pip", "install", "--no-deps", "--no-compile", "--target", tools, *packages)
    env = {"PYTHONPATH": str(tools), "PATH": str(BIN)}
    options = ["--path", "openapi.json", "--meta", "none", "--output-path", "generated"]
    succeed(sys.executable, "-m", "openapi_python_client", "generate", *options, env=env, cwd=folder)
    assert_classified(succeed(sys.executable, "-c", PYTHON, service.url, env=env, cwd=folder))


def test_typescript(folder, service):
    modules = ROOT / "client/web/node_modules"
    node = require(modules.exists() and shutil.which("node"), "Node.js and scripts/build-web")
    (folder / "node_modules").symlink_to(modules)
    (folder / "main.mts").write_text(TYPESCRIPT)
    succeed(modules / ".bin/openapi-typescript", "openapi.json", "--output", "api.d.ts", cwd=folder)
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "--types", "node"]
    succeed(modules / ".bin/tsc", *options, "main.mts", cwd=folder)
    assert_classified(subprocess.check_output([node, "main.mjs", service.url], cwd=folder))
