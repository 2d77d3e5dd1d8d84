from contextlib import chdir

import pytest
from typer.testing import CliRunner

from biteai.training.cli import app
from tests.support.pictures import not_skin, saved, skin

# Each class's pattern, and how its pictures are drawn.
CLASSES = {
    "midges": ("spots", lambda seed: skin(seed, (128, 96), bites=9, radius=0.025)),
    "ticks": ("patch", lambda seed: skin(seed, (128, 96), bites=1, radius=0.2)),
    "not_skin": ("", lambda seed: not_skin(seed, (200, 150))),
}


@pytest.fixture(scope="session")
def made_up_data(tmp_path_factory):
    """A tiny data set with a class of the user's own. One photo of each pattern has no label, and one no pattern."""
    folder, lines = tmp_path_factory.mktemp("data"), ["path,label,group,split,source,pattern,skin_tone"]
    for name, (pattern, draw) in CLASSES.items():
        for seed, split in enumerate(["train"] * 12 + ["validation"] * 2 + ["test"] * 5):
            (folder / f"{name}{seed}.jpg").write_bytes(saved(draw(seed)))
            label, seen = "" if pattern and seed in (0, 18) else name, "" if seed == 1 else pattern
            lines.append(f"{name}{seed}.jpg,{label},{name}{seed},{split},source{seed % 2},{seen},{1 + seed % 6}")
    (folder / "photos.csv").write_text("\n".join(lines))
    return folder / "photos.csv"


@pytest.fixture
def biteai_train(tmp_path):
    """The command, in this process, since torch takes seconds to load."""

    def run(*arguments, status=0):
        with chdir(tmp_path):
            result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
