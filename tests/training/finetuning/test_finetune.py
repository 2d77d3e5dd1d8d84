import json
import random
import shutil

import pytest

from biteai.client import Client
from biteai.shared.inference.bundle import SHIPPED_BUNDLE, Bundle
from tests.support.pictures import saved, skin
from tests.support.processes import serving, succeed

DRAWINGS = {"spots": {"bites": 12, "radius": 0.022}, "patch": {"bites": 1, "radius": 0.24}}


def drawn(number):
    pattern = list(DRAWINGS)[number % 2]
    return pattern, saved(skin(number, (256, 192), **DRAWINGS[pattern]))


def write_export(folder, patterns):
    """Picture `n` is filed under `patterns[n]`."""
    folder.mkdir()
    for number in range(len(patterns)):
        (folder / f"{number}.jpg").write_bytes(drawn(number)[1])
    rows = "".join(f"{number}.jpg,,{number},train,donated,{pattern}\n" for number, pattern in enumerate(patterns))
    (folder / "photos.csv").write_text(f"path,label,group,split,source,pattern\n{rows}")
    return folder


@pytest.mark.slow
def test_the_whole_loop(biteai_train, tmp_path):
    (tmp_path / "photos").mkdir()
    for number in range(64):
        (tmp_path / f"photos/{number}.jpg").write_bytes(drawn(number)[1])

    with serving(tmp_path / "data") as server, Client(server.url, reviewer_token=server.new_token()) as client:
        lines = succeed("biteai", "classify", "photos", "--server", server.url, "--contribute", "--json", cwd=tmp_path)
        for result in map(json.loads, lines.splitlines()):
            client.review(result["id"], "approve", pattern=list(DRAWINGS)[int(result["path"][7:-4]) % 2])
        succeed("biteai-server", "export", tmp_path / "export", env=server.env)

    said = biteai_train("finetune", "export", "--out", "new").stderr
    assert "too few donors" in said and "too few patterns to calibrate" in said
    biteai_train("compare", "shipped", "new", "--data", "new/held-out.csv")
    assert "Replayed training photos" in (tmp_path / "runs/comparison.html").read_text()
    old, new = Bundle.open(), Bundle.open(tmp_path / "new")
    assert {path.name for path in new.folder.iterdir()} > {path.name for path in SHIPPED_BUNDLE.iterdir()}
    for before, after in zip(old.classifiers, new.classifiers, strict=True):
        assert (after.classes, after.pattern_head.patterns) == (before.classes, before.pattern_head.patterns)
        assert after.calibration == before.calibration and after.version != before.version
        assert after.onnx.bytes == pytest.approx(before.onnx.bytes, rel=0.02)

    for bundle, arguments in ((new, ["--models", new.folder]), (old, [])):
        with serving(tmp_path / "data", *arguments) as server, Client(server.url) as client:
            prediction = client.classify(drawn(100)[1])
        assert (prediction.model.version, prediction.pattern.id) == (bundle.find("teacher").version, "spots")


@pytest.mark.parametrize(
    ("patterns", "words"),
    [
        (["spots"] * 30, "Too few photos to learn from"),
        (["spots"] * 60, "Too few kinds of photo"),
        (random.Random(0).sample(list(DRAWINGS) * 30, 60), "no better than if they were shuffled"),
    ],
    ids=["thirty", "one kind", "shuffled"],
)
def test_an_export_that_can_teach_nothing_is_refused(biteai_train, tmp_path, patterns, words):
    export = write_export(tmp_path / "export", patterns)
    assert words in biteai_train("finetune", export, "--out", "new", status=1).stderr
    assert not (tmp_path / "new").exists()


def test_a_bundle_is_never_overwritten(biteai_train, tmp_path):
    shutil.copytree(SHIPPED_BUNDLE, tmp_path / "live")
    assert "Choose another --out" in biteai_train("finetune", "export", "--out", "live", status=1).stderr


def test_compare_fails_a_bundle_that_calls_patches_spots(biteai_train, tmp_path):
    manifest = shutil.copytree(SHIPPED_BUNDLE, tmp_path / "muddled") / "manifest.json"
    manifest.write_text(
        manifest.read_text().replace('"patch"', '"x"').replace('"spots"', '"patch"').replace('"x"', '"spots"')
    )
    export = write_export(tmp_path / "export", list(DRAWINGS) * 4)
    said = biteai_train("compare", "shipped", "muddled", "--data", export / "photos.csv", status=1).stdout
    assert "Do not serve" in said and "pattern right went from" in said and "replayed" in said
    assert 'href="file://' in (tmp_path / "runs/comparison.html").read_text()
