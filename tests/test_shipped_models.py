"""What the model card promises of the shipped bundle, on real photos and through the product's own code."""

import csv
from statistics import mean

import pytest
from PIL import ImageOps

from biteai.shared.inference.bundle import SHIPPED_BUNDLE, Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.screening import is_surely_skin
from biteai.shared.photos.decoding import read_photo
from biteai.training.data.dataset import Dataset
from biteai.training.evaluation.evaluate import evaluate
from biteai.training.evaluation.observe import observe
from biteai.training.evaluation.perturbations import PERTURBATIONS
from tests.support.interview import play_interview
from tests.support.pictures import saved, saved_turned, skin

# One worker scores the photos once, for all of these.
pytestmark = pytest.mark.xdist_group("shipped models")
MB = 2**20
MODELS = pytest.mark.parametrize("model", ["teacher", "student"])
ELSEWHERE, ARCHIVE_AND_CLINIC = "outside+test_extra", "test+test_skin"
EVERY_SPLIT = "outside+test+test_dark+test_extra+test_skin"
MISSED = pytest.mark.xfail(strict=True, reason="the model card reports this aim as missed")
SKIN_CANCERS = ("carcinoma", "melanoma")


@pytest.fixture(scope="module")
def dataset(real_data):
    return Dataset.read([real_data / "photos.csv", real_data / "more-skin/photos.csv"])


@pytest.fixture(scope="module")
def figures(dataset):
    splits = ["test", "test_skin", "test_dark", ELSEWHERE, ARCHIVE_AND_CLINIC, EVERY_SPLIT]
    with pytest.MonkeyPatch.context() as patch:
        # No aim concerns these, and each is a pass over every photo.
        for name in ("halved", "mirrored", "recompressed"):
            patch.delitem(PERTURBATIONS, name)
        scores = evaluate(Bundle.open(), dataset, splits, stability=True).scores
    return lambda model, split: {name: figure.value for name, figure in scores[model][split].figures.items()}


def test_sizes():
    sizes = {path.name: path.stat().st_size for path in SHIPPED_BUNDLE.iterdir()}
    assert sizes["gate.onnx"] <= 3 * MB
    assert max(sizes["teacher.onnx"], sizes["teacher.ptl"]) <= 2.35 * MB
    assert sizes["student.onnx"] < 0.992 * MB
    assert sum(sizes.values()) <= 12 * MB


def test_the_gate_lets_skin_in(figures):
    passed = figures("gate", "test_skin")
    assert passed["skin_passed"] >= 0.97
    assert min(passed["clear_passed"], passed["tones_5_6_passed"]) >= 0.95
    assert passed["bug_passed"] >= 0.8
    assert figures("gate", "test")["skin_passed"] >= 0.98
    assert figures("gate", "test_dark")["skin_passed"] >= 0.96


@pytest.mark.parametrize("model", ["gate", "teacher", "student"])
def test_gate_and_server_each_stop_what_is_not_skin(figures, model):
    assert figures(model, ELSEWHERE)["not_skin_stopped"] >= 0.97


@MODELS
@pytest.mark.parametrize(
    ("split", "least"), [("test", 0.85), ("test_skin", 0.78), pytest.param(ELSEWHERE, 0.8, marks=MISSED)]
)
def test_the_pattern_is_right(figures, model, split, least):
    assert figures(model, split)["pattern_right"] >= least


@MODELS
@pytest.mark.parametrize("split", ["test", "test_skin", ELSEWHERE])
def test_the_pattern_is_often_confident_and_then_right(figures, model, split):
    assert figures(model, split)["pattern_confident"] >= 0.5
    assert figures(model, split)["pattern_right_when_confident"] >= 0.88


@pytest.mark.parametrize("model", ["teacher", pytest.param("student", marks=MISSED)])
def test_the_pattern_is_right_on_dark_skin(figures, model):
    assert figures(model, "test_skin")["pattern_right_tones_5_6"] >= 0.72


@MODELS
def test_a_species_label_is_earned_and_the_shortlist_holds_the_truth(figures, model):
    for split in ("test", ELSEWHERE):
        assert figures(model, split).get("right_when_confident", 1) >= 0.8
    assert figures(model, "test")["shortlist_holds_truth_per_class"] >= 0.9
    assert figures(model, "test_dark")["confident_and_wrong"] <= 2 / 27
    assert figures(model, EVERY_SPLIT)["serious_called_harmless"] <= 0.03


@MODELS
def test_healthy_skin_is_told_so(figures, model):
    assert figures(model, ARCHIVE_AND_CLINIC)["clear_told_clear"] >= 0.8
    assert figures(model, ARCHIVE_AND_CLINIC)["clear_told_confidently"] >= 0.5


@MODELS
def test_there_is_no_false_all_clear(figures, model):
    shares = figures(model, EVERY_SPLIT)
    for how in ("", "_when_grey", "_when_dimmed", "_when_screenshot"):
        assert shares[f"false_all_clear{how}"] <= 0.01
    assert shares["false_all_clear_when_cropped"] <= 0.03
    assert min(shares["same_pattern_when_dimmed"], shares["same_pattern_when_screenshot"]) >= 0.9


@MODELS
def test_the_interview_keeps_danger_from_self_care_and_lets_ordinary_bites_reach_it(dataset, real_data, model):
    with (real_data / "more-skin/photos.csv").open() as file:
        conditions = {real_data / "more-skin" / row["path"]: row["condition"] for row in csv.DictReader(file)}
    pipeline, urgencies = Pipeline(Bundle.open()), {"dangerous": [], "ordinary": []}
    for seen in observe(pipeline, pipeline.model(model), dataset.skin(*EVERY_SPLIT.split("+"))):
        verdict = seen.verdict(pipeline.model(model).spec)
        urgency = play_interview(labels=verdict.shortlist, photo_pattern=verdict.pattern).advice.urgency
        about = conditions.get(seen.photo.path, seen.photo.path.name).lower()
        if seen.photo.label == "ticks" or any(word in about for word in ("cellulitis", *SKIN_CANCERS)):
            urgencies["dangerous"].append(urgency)
        elif seen.photo.label in ("fleas", "bed_bugs", "chiggers", "mosquitos"):
            urgencies["ordinary"].append(urgency)
    assert mean(urgency == "self_care" for urgency in urgencies["dangerous"]) <= 0.05
    assert mean(urgency == "self_care" for urgency in urgencies["ordinary"]) >= 0.5
    assert mean(urgency == "doctor_today" for urgency in urgencies["ordinary"]) <= 0.1


def test_the_server_seldom_needs_the_gate(dataset):
    teacher = Pipeline(Bundle.open()).model("teacher")
    outputs = (teacher.run(teacher.load_photo(photo.decode)) for photo in dataset.split("test"))
    assert mean(is_surely_skin(output, teacher.spec) for output in outputs) >= 0.9


def test_onnx_and_torchscript_agree(dataset):
    pipelines = [Pipeline(Bundle.open(), runtime) for runtime in ("onnx", "torchscript")]
    onnx, lite = (observe(one, one.model("teacher"), dataset.split("test")[::4]) for one in pipelines)
    for first, second in zip(onnx, lite, strict=True):
        for ours, theirs in zip(first.outputs or (), second.outputs or (), strict=True):
            assert ours == pytest.approx(theirs, abs=0.05)


def test_a_grey_photo_is_asked_for_in_colour(api):
    result = api.predict(saved(skin().convert("L"))).json()
    assert (result["status"], result["pattern"], result["shortlist"]) == ("poor_quality", None, [])
    assert "in colour" in result["summary"]


def test_a_screenshot_reads_as_its_photo_and_the_pattern_leads_the_summary(api):
    plain, framed = (api.predict(saved(one, "PNG")).json() for one in (skin(), ImageOps.pad(skin(), (480, 1040))))
    assert framed["pattern"]["probabilities"] == pytest.approx(plain["pattern"]["probabilities"], abs=0.1)
    about = next(one for one in api.get("/v1/settings").json()["patterns"] if one["id"] == plain["pattern"]["id"])
    assert plain["summary"].startswith(about["summary" if plain["pattern"]["confident"] else "unsure_summary"])


def test_every_sample_of_every_format_is_answered(api, real_data):
    statuses = {path.name: api.predict(path.read_bytes()).status_code for path in (real_data / "formats").iterdir()}
    assert statuses == dict.fromkeys(statuses, 200) != {}


@pytest.mark.parametrize("row", [0, 30, 60])
def test_how_a_photo_was_saved_barely_matters(api, real_photos, row):
    photo = read_photo(real_photos("outside")[row][0])
    expected = api.predict(saved(photo, "PNG"), skip_gate=True).json()["probabilities"]
    files = [saved_turned(photo, orientation) for orientation in range(1, 9)]
    files += [saved(photo, "WEBP"), saved(photo, "HEIF"), saved(photo.resize((4032, 3024)))]
    for file in files:
        assert api.predict(file, skip_gate=True).json()["probabilities"] == pytest.approx(expected, abs=0.1)
