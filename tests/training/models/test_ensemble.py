import pytest
import torch

from biteai.shared.inference.runtimes import load_onnx
from biteai.shared.schemas.models import IMAGENET_MEAN
from biteai.training.export.onnx_file import export_onnx
from biteai.training.models.ensemble import INPUT_SIZE, build_member
from biteai.training.recipes import Recipe

PLAN = Recipe.named("end-to-end", short=True).ensemble


@pytest.mark.slow
@pytest.mark.parametrize("name", PLAN.members)
def test_each_of_the_papers_networks_answers_alike_once_exported(name, tmp_path):
    torch.manual_seed(0)
    member = build_member(name, PLAN.densenet, 5, IMAGENET_MEAN, pretrained=False).eval()
    pixels = torch.randint(256, (1, INPUT_SIZE, INPUT_SIZE, 3), dtype=torch.uint8)
    with torch.no_grad():
        expected = member(pixels).numpy()
    (logits,) = load_onnx(export_onnx(member, INPUT_SIZE, tmp_path / "member.onnx"))(pixels.numpy())
    assert logits.shape == (1, 5)
    assert logits == pytest.approx(expected, rel=0.02, abs=0.002)
