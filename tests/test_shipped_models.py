"""What the model card promises of the shipped bundle, checked through the service on real photos."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from statistics import mean

import pytest

from biteai.shared.inference.bundle import SHIPPED_BUNDLE, Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.photos.decoding import read_photo
from biteai.shared.schemas.predictions import PredictionOptions
from tests.support.pictures import saved, saved_turned

MB = 2**20
MODELS = pytest.mark.parametrize("model", ["teacher", "student"])


@pytest.fixture(scope="module")
def results(service, real_photos):
    @cache
    def of(split, model="teacher"):
        with ThreadPoolExecutor(4) as pool:
            return list(
                pool.map(
                    lambda row: (row[1], service.predict(row[0].read_bytes(), model=model).json()), real_photos(split)
                )
            )

    return of


def test_sizes():
    sizes = {path.name: path.stat().st_size for path in SHIPPED_BUNDLE.iterdir()}
    assert sizes["gate.onnx"] <= 3 * MB
    assert max(sizes["teacher.onnx"], sizes["teacher.ptl"]) <= 2.35 * MB
    assert sizes["student.onnx"] < 0.992 * MB
    assert sum(sizes.values()) <= 12 * MB


def test_the_gate(results):
    assert mean(bool(result["shortlist"]) for _, result in results("test")) >= 0.98
    assert sum(bool(result["shortlist"]) for _, result in results("test_dark")) >= 26
    assert (
        mean(result["status"] == "not_skin" for label, result in results("test_extra") if label == "not_skin") >= 0.97
    )


@pytest.mark.parametrize(("model", "least"), [("teacher", 0.6), ("student", 0.5)])
def test_accuracy(results, model, least):
    assert mean(result["shortlist"][:1] == [label] for label, result in results("test", model)) >= least


@MODELS
@pytest.mark.parametrize(("split", "share"), [("test", 0.2), ("outside", 0.1)])
def test_confidence_is_earned(results, model, split, share):
    right = [result["label"] == label for label, result in results(split, model) if result["label"]]
    assert mean(right) >= 0.8
    assert len(right) / len(results(split, model)) >= share


@MODELS
def test_the_promises_held_out_of_fold(model):
    figures = Bundle.open().find(model).scores["outside_out_of_fold"]
    for name, least in (("right_when_confident", 0.8), ("confident", 0.1), ("shortlist_holds_truth", 0.8)):
        assert figures[name]["value"] >= least


@MODELS
def test_the_shortlist_holds_the_truth(results, model):
    rows = results("test", model)
    per_class = [
        mean(label in result["shortlist"] for label, result in rows if label == wanted) for wanted in dict(rows)
    ]
    assert mean(per_class) >= 0.9


@MODELS
def test_the_worst_mistakes_are_rare(results, model):
    assert sum(result["label"] not in (None, label) for label, result in results("test_dark", model)) <= 2
    rows = [row for split in ("test", "test_dark", "test_extra", "outside") for row in results(split, model)]
    named = [result["label"] for label, result in rows if label in ("ticks", "other_skin")]
    assert mean(label not in (None, "ticks", "spiders", "other_skin") for label in named) <= 0.03
    assert "bees" not in {result["label"] for _, result in rows}


def test_onnx_and_torchscript_agree(real_photos):
    runtimes, options = [Pipeline(Bundle.open(), name) for name in ("onnx", "torchscript")], PredictionOptions()
    photos = (read_photo(path) for path, _ in real_photos("test"))
    tops = ([pipeline.predict(photo, options).shortlist[:1] for pipeline in runtimes] for photo in photos)
    assert mean(onnx == lite for onnx, lite in tops) >= 0.99


def test_every_sample_of_every_format_is_answered(service, real_data):
    statuses = {path.name: service.predict(path.read_bytes()).status_code for path in (real_data / "formats").iterdir()}
    assert statuses == dict.fromkeys(statuses, 200) != {}


@pytest.mark.parametrize("row", [0, 30, 60])
def test_how_a_photo_was_saved_barely_matters(service, real_photos, row):
    photo = read_photo(real_photos("outside")[row][0])
    expected = service.predict(saved(photo, "PNG"), skip_gate=True).json()["probabilities"]
    files = [saved_turned(photo, orientation) for orientation in range(1, 9)]
    files += [saved(photo, "WEBP"), saved(photo, "HEIF"), saved(photo.resize((4032, 3024)))]
    for file in files:
        assert service.predict(file, skip_gate=True).json()["probabilities"] == pytest.approx(expected, abs=0.1)
