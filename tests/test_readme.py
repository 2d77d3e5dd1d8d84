"""The README's examples, as they are written."""

import json
import re
import subprocess
import sys

from tests.support.processes import ROOT

README = (ROOT / "README.md").read_text()


def test_the_curl_and_python_examples_work(service, bite, tmp_path):
    (tmp_path / "arm.jpg").write_bytes(bite)
    text = README.replace("http://localhost:8000", service.url)
    curl, python = re.search(r"^curl .*", text, re.MULTILINE)[0], re.search(r"```python\n(.*?)```", text, re.DOTALL)[1]
    summary = json.loads(subprocess.check_output(curl, shell=True, cwd=tmp_path))["summary"]
    printed = subprocess.check_output([sys.executable, "-c", python], cwd=tmp_path, text=True)
    assert summary[:9] in printed


def test_every_link_between_pages_resolves():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            if anchor:
                assert re.search(
                    rf"^#+ {anchor.replace('-', ',?[ -]')}$", linked.read_text(), re.MULTILINE | re.IGNORECASE
                )
