"""Every stage through its command, on made-up photos and with no download."""

import json
import shutil
import string

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import nn

from biteai.client import Client
from biteai.shared.inference.bundle import Bundle
from biteai.training.data.dataset import Dataset
from biteai.training.models.ensemble import Member
from biteai.training.models.trunk import Normalize
from biteai.training.papers.reproduce import PUBLISHED
from tests.support.pictures import saved, skin
from tests.support.processes import succeed

pytestmark = pytest.mark.slow


@pytest.fixture
def train(biteai_train, made_up_data):
    def stage(name, *more, out="bundle"):
        return biteai_train(name, "--data", made_up_data, "--out", out, *more).stdout

    return stage


@pytest.fixture
def tiny_backbones(tmp_path):
    torch.manual_seed(0)
    size = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.SiglipConfig(text_config=size, vision_config=size | {"image_size": 32})
    transformers.SiglipModel(config).save_pretrained(tmp_path / "siglip")
    tokenizer = Tokenizer(models.BPE({letter: n for n, letter in enumerate("_" + string.ascii_lowercase)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="_").save_pretrained(tmp_path / "siglip")
    transformers.Dinov2Model(transformers.Dinov2Config(**size)).save_pretrained(tmp_path / "dinov2")
    return ["--backbone", tmp_path / "siglip", "--backbone", tmp_path / "dinov2"]


def test_from_expert_to_student_and_report(train, tiny_backbones, start_api, tmp_path):
    train("expert", *tiny_backbones, out="expert")
    result = start_api(models=tmp_path / "expert").predict(saved(skin(99, bites=1, radius=0.2)), attention=True).json()
    assert (result["model"]["name"], result["shortlist"][0], result["attention"]) == ("expert", "ticks", None)
    assert (result["pattern"]["id"], result["pattern"]["confident"]) == ("patch", False)

    quick = ["--expert", "expert", "--epochs", 2, "--no-pretrained"]
    train("teacher", *quick, "--runs", 2)
    train("student", *quick)
    assert "pattern right" in train("evaluate", "--record")
    scores = json.loads((tmp_path / "runs/report/report.json").read_text())["scores"]
    assert [scores["student"]["test"]["figures"][name]["of"] for name in ("top1", "pattern_right")] == [8, 10]
    assert scores["teacher"]["test"]["figures"]["confident"]["value"] == 0
    assert "<h3>Patterns" in (tmp_path / "runs/report/report.html").read_text()


def test_the_loop_from_donation_to_new_model(train, start_api, tmp_path, bite):
    api = start_api(tmp_path / "data")
    with Client(api.url, transport=api.transport, reviewer_token=api.new_token()) as client:
        for seed in range(6):
            before = client.classify(skin(seed + 100), contribute=True)
            client.review(before.id, "approve", "fleas")
    succeed("biteai-server", "export", tmp_path / "export", env={"BITEAI_DATA_DIR": str(tmp_path / "data")})
    for stage in ("gate", "teacher"):
        train(stage, "--data", tmp_path / "export/photos.csv", "--epochs", 1, "--no-pretrained")

    api = start_api(models=tmp_path / "bundle")
    with Client(api.url, transport=api.transport) as client:
        after = client.classify(bite, skip_gate=True)
        # The client fetched the new gate, and so judges as the server does.
        assert client.classify(bite).status == api.predict(bite).json()["status"]
    assert after.model.version == Bundle.open(tmp_path / "bundle").find("teacher").version != before.model.version
    assert set(after.probabilities) == {"fleas", "midges", "ticks"}
    assert after.status == "uncertain" and after.advice.first_aid


def test_a_student_without_a_teacher_says_so(biteai_train, made_up_data):
    result = biteai_train("student", "--data", made_up_data, "--out", "bundle", status=1)
    assert "run `biteai-train teacher`" in result.stderr


@pytest.fixture
def archive(made_up_data, tmp_path):
    for photo in Dataset.read([made_up_data]).skin("train", "test"):
        if not photo.label:
            continue
        folder = tmp_path / "archive" / f"{photo.split}ing" / photo.label
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo.path, folder)
    return tmp_path / "archive"


def test_all_goes_from_folders_to_a_bundle_and_skips_what_is_finished(biteai_train, archive, tmp_path, bite):
    command = ["all", archive, "--out", "bundle", "--short", "--epochs", 1, "--no-pretrained"]
    biteai_train(*command)
    with Client(models=tmp_path / "bundle") as client:
        prediction = client.classify(bite)
    assert prediction.pattern is None and prediction.summary.startswith("Not sure. Most like")
    assert {"report.html", "attention-student.jpg"} <= {path.name for path in (tmp_path / "bundle/report").iterdir()}
    (tmp_path / "bundle/student.onnx").unlink()
    again = biteai_train(*command).stderr
    assert "teacher: finished already" in again and "student: finished already" not in again
    assert (tmp_path / "bundle/student.onnx").exists()


def test_both_papers_are_reproduced_and_their_models_served(
    biteai_train, start_api, archive, tiny_backbones, tmp_path, bite, monkeypatch
):
    # The real four would take most of this test's time. `test_ensemble.py` builds them.
    def tiny_member(name, _densenet, classes, mean, _pretrained):
        frozen = nn.Sequential(Normalize(mean), nn.Conv2d(3, 4, 8, 8), nn.AdaptiveAvgPool2d(1), nn.Flatten())
        return Member(name, frozen, nn.Sequential(nn.Linear(4, classes)))

    monkeypatch.setattr("biteai.training.stages.ensemble.build_member", tiny_member)
    quick = ["--short", "--epochs", 1, "--no-pretrained", "--balance", 14, *tiny_backbones]
    tables = biteai_train("reproduce", archive, "--out", "papers", *quick).stdout
    rows = {cells[1]: cells[2:] for line in tables.splitlines() if len(cells := line.replace(" ", "").split("|")) > 1}
    assert all("%" in rows[name][1] for name in PUBLISHED)
    assert all("%" in rows[name][2] for name in ("ensemble", "expert")) and "%" in rows["student"][3]
    assert rows["teacher"][0] == "93.75" and all("%" in cell for cell in rows["teacher"][1:4])

    bundle = tmp_path / "papers/leak-free/bundle"
    overlays = {path.stem.removeprefix("attention-") for path in bundle.parent.glob("report/*.jpg")}
    assert {"teacher", "student-alone"} <= overlays and "ensemble" not in overlays
    assert (bundle / "svd.onnx").stat().st_size < (bundle / "teacher.onnx").stat().st_size
    api = start_api(models=bundle)
    for name in ("svd", "ensemble", "student"):
        result = api.predict(bite, model=name).json()
        assert (result["model"]["name"], result["status"]) == (name, "uncertain")
