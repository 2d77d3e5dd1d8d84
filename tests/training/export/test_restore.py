"""What fine-tuning needs from the shipped bundle alone."""

from dataclasses import replace
from pathlib import Path

import pytest
import torch

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.runtimes import model_input
from biteai.training.data.dataset import Photo
from biteai.training.export.replay import ReplayStatistics
from biteai.training.export.restore import restore_network
from tests.support.pictures import skin

BUNDLE = Bundle.open()
MODELS = pytest.mark.parametrize("name", ["teacher", "student"])


@MODELS
def test_a_restored_network_answers_as_its_file_does(name):
    entry, photo = BUNDLE.find(name), skin()
    expected = Pipeline(BUNDLE).model(name).run(photo)
    outputs = restore_network(BUNDLE, entry)(torch.tensor(model_input(photo, entry.preprocessing))).served()
    assert list(outputs) == entry.outputs == list(expected._fields)
    for output, values in outputs.items():
        assert values[0].detach().numpy() == pytest.approx(getattr(expected, output), abs=2e-3)


@MODELS
def test_replay_covers_every_class_and_pattern_and_reads_as_what_it_stands_for(name):
    entry = BUNDLE.find(name)
    replay, network = ReplayStatistics.load(BUNDLE, entry), restore_network(BUNDLE, entry)
    assert set(replay.labels) >= set(entry.classes)
    torch.manual_seed(0)
    for index, pattern in enumerate(entry.pattern_head.patterns):
        cells = torch.tensor([cell for cell, seen in enumerate(replay.patterns) if seen == pattern] * 50)
        answers = network.pattern_head(network.hidden(replay.sample(cells))).argmax(1)
        assert answers.mode().values == index


def test_replay_keeps_the_spread_and_nothing_of_a_rare_photo():
    torch.manual_seed(0)
    photos = [Photo(Path(), "ants", "", "train", "")] * 2000 + [Photo(Path(), "bees", "", "train", "")] * 4
    replay = ReplayStatistics.of(photos, torch.randn(2004, 2) @ torch.tensor([[1.0, 2], [0, 1]]) + 5)
    drawn = replay.sample(torch.zeros(4000, dtype=torch.long))
    assert replay.labels == ["ants"]
    assert drawn.mean(0).tolist() == pytest.approx([5, 5], abs=0.2)
    assert drawn.T.cov().flatten().tolist() == pytest.approx([1, 2, 2, 5], rel=0.15)


def test_damaged_replay_statistics_are_named(tmp_path):
    entry = BUNDLE.find("teacher")
    (tmp_path / entry.replay.name).write_bytes(b"half a file")
    with pytest.raises(SetupError, match="checksum"):
        ReplayStatistics.load(replace(BUNDLE, folder=tmp_path), entry)
