from pathlib import Path

import pytest
import torch

from biteai.training.data.dataset import Dataset, Photo
from biteai.training.data.views import MIDDLE, WHOLE
from biteai.training.engine.soft_targets import SoftTargets
from biteai.training.engine.targets import build_targets

ROWS = [("fleas", ("bump",)), ("no_bites", ("clear",)), ("fleas", ("spots",)), ("fleas", ()), ("not_skin", ())]
PHOTOS = [Photo(Path(), label, str(row), "train", "", votes) for row, (label, votes) in enumerate(ROWS)]


def test_the_expert_relabels_a_crop_but_never_as_clear():
    opinion = torch.tensor([0.05, 0.8, 0.15]).log().expand(5, 3, 3)
    expert = SoftTargets(torch.zeros(5, 3, 2), opinion, torch.zeros(5, 3, 4))
    patterns = build_targets(PHOTOS, Dataset(PHOTOS), expert, False, torch.device("cpu")).patterns
    assert patterns[0, WHOLE].tolist() == pytest.approx([0.6 + 0.4 / 4, 0, 0.4 * 3 / 4])
    assert patterns[0, MIDDLE].tolist() == pytest.approx([0.3 + 0.7 / 4, 0, 0.7 * 3 / 4])
    assert patterns[1, WHOLE, 1].item() == pytest.approx(0.6 + 0.4 * 0.8)
    assert not patterns[3:].any()
