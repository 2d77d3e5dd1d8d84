"""Clean installs from the committed files, run outside the checkout. They download dependencies."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT, free_port, run, serving, succeed

pytestmark = pytest.mark.slow


def assert_works_without_torch(bin_dir, tmp_path, bite):
    assert subprocess.run([bin_dir / "python", "-c", "import torch"], capture_output=True).returncode == 1
    (tmp_path / "arm.jpg").write_bytes(bite)
    assert json.loads(succeed(bin_dir / "biteai", "classify", "arm.jpg", "--json", cwd=tmp_path))["shortlist"]
    refused = run(bin_dir / "biteai-server", "serve", "--runtime", "torchscript", "--port", free_port(), cwd=tmp_path)
    assert 'pip install ".[torchscript]"' in refused.stderr and "Traceback" not in refused.stderr
    assert 'pip install ".[train]"' in run(bin_dir / "biteai-train", "gate", "--data", "x", "--out", "y").stderr
    with serving(tmp_path / "data", bin_dir=bin_dir) as server:
        assert server.predict(bite, contribute=True).json()["stored"]
        return server.get("/").text


def test_from_a_git_url(tmp_path, bite):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    succeed(
        tmp_path / "venv/bin/pip",
        "install",
        "-c",
        ROOT / "constraints.txt",
        f"biteai[server] @ git+file://localhost{ROOT}",
    )
    page = assert_works_without_torch(tmp_path / "venv/bin", tmp_path, bite)
    assert 'href="docs"' in page and "scripts/build-web" in page


def test_the_dockerfile_s_build_stages_replayed(tmp_path, bite):
    """pip builds the wheel and installs it, as in the image. Folders stand in for the stages."""
    context, prefix = tmp_path / "context", tmp_path / "opt"
    subprocess.run(["git", "clone", "--quiet", ROOT, context], check=True)
    env = os.environ | {"PATH": f"{Path(sys.executable).resolve().parent}:{os.environ['PATH']}"}
    *stages, _ = re.split(r"^FROM \S+ ?(?:AS )?", (ROOT / "services/Dockerfile").read_text(), flags=re.MULTILINE)[1:]
    for stage in stages:
        folder = tmp_path / stage.split()[0]
        for instruction, text in re.findall(r"^(ARG|COPY|RUN) (.*)", stage, re.MULTILINE):
            if instruction == "ARG":
                env |= dict([text.split("=")])
            elif instruction == "RUN":
                subprocess.run(text.replace("/opt/biteai", str(prefix)), shell=True, cwd=folder, env=env, check=True)
            else:
                source, target = re.sub(r"--from=(\w+) /src", r"../\1", text).split()
                (folder / target).parent.mkdir(parents=True, exist_ok=True)
                if (context / source).is_dir():
                    shutil.copytree(context / source, folder / target, dirs_exist_ok=True)
                else:
                    shutil.copy(context / source, folder / target)
    for name in ("context", "web", "build"):
        shutil.rmtree(tmp_path / name)
    assert "Call emergency services" in assert_works_without_torch(prefix / "bin", tmp_path, bite)


def test_a_failed_set_up_says_why_and_is_not_reused(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / ".python-version", tmp_path)
    (tmp_path / "constraints.txt").touch()
    (tmp_path / "pyproject.toml").write_text("not a project")
    # As when the Python that made it has been removed.
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/pip").touch(0o755)
    failed = run(tmp_path / "scripts/install", "server", env={"PYTHON": sys.executable, "PYTHONPATH": ""})
    assert failed.returncode == 1 and "needs Python 3.14" in failed.stderr and "TOML" in failed.stderr
    assert not (tmp_path / ".venv").exists()
