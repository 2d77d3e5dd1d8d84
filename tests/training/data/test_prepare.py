import csv
import json
import shutil
from collections import Counter

import pytest
from PIL import ImageOps

from biteai.training.data.dataset import Dataset
from tests.support.pictures import saved, skin


@pytest.fixture
def prepare(biteai_train):
    def run(source, out, *options):
        biteai_train("prepare", source, "--out", out, *options)
        return Dataset.read([out / "photos.csv"]), json.loads((out / "findings.json").read_text())

    return run


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    top = tmp_path_factory.mktemp("untidy") / "My photos"
    files = {f"Training/Bed Bugs/{seed}.JPG": saved(skin(seed)) for seed in range(10)}
    files |= {f"Training/fleas/{seed}": saved(skin(seed), "PNG") for seed in range(10, 20)}
    files |= {
        "Training/fleas/also a bed bug.jpg": saved(skin(3).reduce(2)),
        "Training/fleas/broken.jpg": saved(skin(30))[:900],
        "Training/fleas/Thumbs.db": b"",
        "Training/.ipynb_checkpoints/0.jpg": saved(skin(31)),
        "__MACOSX/Training/fleas/._10": b"\0",
        "testing/bed_bugs/crop.jpg": saved(skin(0).crop((70, 40, 400, 330))),
        "testing/bed_bugs/mirror.webp": saved(ImageOps.mirror(skin(1)), "WEBP"),
        "testing/bed_bugs/mirrored crop.jpg": saved(ImageOps.mirror(skin(2).crop((0, 0, 380, 300)))),
        "testing/fleas/new.jpg": saved(skin(32)),
    }
    for name, content in files.items():
        (top / "archive" / name).parent.mkdir(parents=True, exist_ok=True)
        (top / "archive" / name).write_bytes(content)
    return top


@pytest.mark.parametrize("zipped", [False, True])
def test_an_untidy_archive_becomes_a_leak_free_balanced_list(prepare, untidy, tmp_path, zipped):
    source = shutil.make_archive(tmp_path / "photos", "zip", untidy) if zipped else untidy
    dataset, findings = prepare(source, tmp_path / "out", "--balance", 15)

    def names(split):
        return sorted(photo.path.name for photo in dataset.split(split))

    assert names("twin") == ["0.JPG", "1.JPG", "2.JPG"]
    assert len(names("test")) == 4 and len(findings["leaks"]) == 3
    assert Counter(photo.label for photo in dataset.split("train")) == {"bed_bugs": 15, "fleas": 15}
    assert Counter(photo.label for photo in dataset.split("validation")) == {"bed_bugs": 1, "fleas": 2}
    assert [len(files) for files in findings["conflicts"]] == [2]
    assert ["broken.jpg" in reason for reason in findings["skipped"]] == [True]


def test_the_split_is_seeded_and_the_other_protocols_keep_their_leaks(prepare, untidy, tmp_path):
    published, _ = prepare(untidy, tmp_path / "out", "--balance", 25, "--protocol", "as-published")
    assert not published.split("twin") and len(published.split("validation")) == 4
    assert published == prepare(untidy, tmp_path / "out", "--balance", 25, "--protocol", "as-published")[0]
    pooled, _ = prepare(untidy, tmp_path / "out", "--balance", 25, "--protocol", "augment-then-split")
    assert Counter(photo.split for photo in pooled.photos) == {
        "train": 34,
        "validation": 8,
        "test": 8,
        "test_folder": 4,
    }


def test_it_never_replaces_a_list_that_it_did_not_write(biteai_train, untidy, tmp_path):
    (tmp_path / "photos.csv").write_text("mine")
    assert "Choose another --out" in biteai_train("prepare", untidy, "--out", tmp_path, status=1).stderr
    assert (tmp_path / "photos.csv").read_text() == "mine"


@pytest.mark.slow
def test_it_finds_the_twins_in_the_public_archive(prepare, real_data, tmp_path):
    with (real_data / "photos.csv").open() as file:
        rows = list(csv.DictReader(file))
    twinned = {row["group"] for row in rows if row["split"] == "twin"}
    tests = {
        str((real_data / row["path"]).resolve()): row["group"] in twinned for row in rows if row["split"] == "test"
    }
    _, findings = prepare(real_data / "bug-bite-images", tmp_path, "--balance", 0)
    marked = Counter(tests[path] for path in findings["leaks"] if path in tests)
    assert marked[True] >= 92 and marked[False] <= 15


def test_patterns_come_from_folders_or_from_a_list(prepare, tmp_path):
    names = ["train/fleas/Pattern spots/a.jpg", "train/pattern_bump/b.jpg", "train/fleas/c.jpg", "d.jpg", "e.jpg"]
    for seed, name in enumerate(names):
        path = tmp_path / ("folders" if "/" in name else "") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(saved(skin(seed)))
    rows = "d.jpg,,patient,train,clinic,sore,patch,5\ne.jpg,ticks,patient,train,clinic,,,"
    (tmp_path / "list.CSV").write_text(f"path,label,group,split,source,pattern,second_pattern,skin_tone\n{rows}")
    dataset, _ = prepare(tmp_path / "folders", tmp_path / "out", tmp_path / "list.CSV", "--balance", 0)
    photos = {photo.path.stem: photo for photo in dataset.photos}
    assert {name: (photo.label, photo.pattern_votes, photo.skin_tone) for name, photo in photos.items()} == {
        "a": ("fleas", ("spots",), None),
        "b": ("", ("bump",), None),
        "c": ("fleas", (), None),
        "d": ("", ("sore", "patch"), 5),
        "e": ("ticks", (), None),
    }
    assert photos["d"].group == photos["e"].group != photos["a"].group
