"""Every stage through its command, on made-up photos and with no download."""

import json
import shutil
import string

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from biteai.client import Client
from biteai.training.data import Dataset
from biteai.training.reproduce import PUBLISHED
from tests.support.pictures import saved, skin
from tests.support.processes import run, serving, succeed


@pytest.fixture
def train(made_up_data, tmp_path):
    def stage(name, *more, out="bundle"):
        return succeed("biteai-train", name, "--data", made_up_data, "--out", out, *more, cwd=tmp_path)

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


def test_from_expert_to_student_and_report(train, tiny_backbones, tmp_path):
    train("expert", *tiny_backbones, out="expert")
    with serving(tmp_path / "data", "--models", tmp_path / "expert") as server:
        result = server.predict(saved(skin(99, bites=1, radius=0.2)), attention=True).json()
    assert (result["model"]["name"], result["shortlist"][0], result["attention"]) == ("expert", "ticks", None)

    quick = ["--expert", "expert", "--epochs", 2, "--no-pretrained"]
    train("teacher", *quick, "--runs", 2)
    train("student", *quick)
    assert "top1" in train("evaluate", "--record")
    report = json.loads((tmp_path / "runs/report/report.json").read_text())
    assert report["scores"]["student"]["test"]["figures"]["top1"]["of"] == 8
    assert report["scores"]["teacher"]["test"]["figures"]["confident"]["value"] == 0
    assert "data:image/png" in (tmp_path / "runs/report/report.html").read_text()


def test_the_loop_from_donation_to_new_model(train, tmp_path, bite):
    with serving(tmp_path / "data") as server, Client(server.url, reviewer_token=server.new_token()) as client:
        for seed in range(6):
            before = client.classify(skin(seed + 100), contribute=True)
            client.review(before.id, "approve", "fleas")
        succeed("biteai-server", "export", tmp_path / "export", env=server.env)
    for stage in ("gate", "teacher"):
        train(stage, "--data", tmp_path / "export/photos.csv", "--epochs", 1, "--no-pretrained")
    trained = {model["name"]: model for model in json.loads((tmp_path / "bundle/manifest.json").read_text())["models"]}

    with serving(tmp_path / "data", "--models", tmp_path / "bundle") as server, Client(server.url) as client:
        after = client.classify(bite, skip_gate=True)
        # The client fetched the new gate, and so judges as the server does.
        assert client.classify(bite).status == server.predict(bite).json()["status"]
    assert after.model.version == trained["teacher"]["version"] != before.model.version
    assert set(after.probabilities) == {"fleas", "midges", "ticks"}
    assert after.status == "uncertain" and after.advice.first_aid


def test_a_student_without_a_teacher_says_so(made_up_data, tmp_path):
    result = run("biteai-train", "student", "--data", made_up_data, "--out", tmp_path, cwd=tmp_path)
    assert result.returncode == 1
    assert "run `biteai-train teacher`" in result.stderr


@pytest.fixture
def archive(made_up_data, tmp_path):
    for photo in Dataset.read([made_up_data]).skin("train", "test"):
        folder = tmp_path / "archive" / f"{photo.split}ing" / photo.label
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo.path, folder)
    return tmp_path / "archive"


def test_all_goes_from_folders_to_a_bundle_and_skips_what_is_finished(archive, tmp_path):
    command = ["all", archive, "--out", "bundle", "--short", "--epochs", 1, "--no-pretrained"]
    succeed("biteai-train", *command, cwd=tmp_path)
    assert {"report.html", "attention-student.jpg"} <= {path.name for path in (tmp_path / "bundle/report").iterdir()}
    (tmp_path / "bundle/student.onnx").unlink()
    again = run("biteai-train", *command, cwd=tmp_path).stderr
    assert "teacher: finished already" in again and "student: finished already" not in again
    assert (tmp_path / "bundle/student.onnx").exists()


def test_both_papers_are_reproduced_and_their_models_served(archive, tiny_backbones, tmp_path, bite):
    quick = ["--short", "--epochs", 1, "--no-pretrained", "--balance", 14, *tiny_backbones]
    tables = succeed("biteai-train", "reproduce", archive, "--out", "papers", *quick, cwd=tmp_path)
    rows = {cells[1]: cells[2:] for line in tables.splitlines() if len(cells := line.replace(" ", "").split("|")) > 1}
    assert all("%" in rows[name][1] for name in PUBLISHED)
    assert all("%" in rows[name][2] for name in ("ensemble", "expert")) and "%" in rows["student"][3]
    assert rows["teacher"][0] == "93.75" and all("%" in cell for cell in rows["teacher"][1:4])

    bundle = tmp_path / "papers/leak-free/bundle"
    overlays = {path.stem.removeprefix("attention-") for path in bundle.parent.glob("report/*.jpg")}
    assert {"teacher", "student-alone"} <= overlays and "ensemble" not in overlays
    assert (bundle / "svd.onnx").stat().st_size < (bundle / "teacher.onnx").stat().st_size
    with serving(tmp_path / "data", "--models", bundle) as server:
        for name in ("svd", "ensemble", "student"):
            result = server.predict(bite, model=name).json()
            assert (result["model"]["name"], result["status"]) == (name, "uncertain")
