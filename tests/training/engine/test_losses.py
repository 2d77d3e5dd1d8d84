"""Against values worked out by hand."""

import math

import pytest
import torch

from biteai.training.compression.factorize import low_rank
from biteai.training.compression.quantize import fake_quantize
from biteai.training.engine.losses import (
    ThreeLevelDistillation,
    attention_drift,
    attention_entropy,
    label_loss,
    logit_distillation,
)
from biteai.training.models.attention import Output

LOG3 = math.log(3)
# KL((3/4, 1/4) || (1/2, 1/2))
DIVERGENCE = 0.75 * math.log(1.5) + 0.25 * math.log(0.5)


def test_smoothed_cross_entropy_ignores_unlabelled_rows():
    loss = label_loss(torch.tensor([[LOG3, 0], [9, 0]]), torch.tensor([[1.0, 0], [0, 0]]), smoothing=0.2)
    assert loss.item() == pytest.approx(-(0.9 * math.log(0.75) + 0.1 * math.log(0.25)) / 2)


def test_attention_entropy_is_zero_when_focused_and_log_cells_when_even():
    assert attention_entropy(torch.full((1, 2, 2), 0.25)).item() == pytest.approx(math.log(4))
    assert attention_entropy(torch.tensor([[[1.0, 0], [0, 0]]])).item() == pytest.approx(0, abs=1e-6)


def test_attention_drift_is_the_divergence_from_feature_energy():
    features = torch.tensor([[[[math.sqrt(3), -1.0]]]])
    assert attention_drift(torch.tensor([[[0.5, 0.5]]]), features).item() == pytest.approx(DIVERGENCE)


def test_logit_distillation_runs_from_teacher_to_student():
    loss = logit_distillation(torch.zeros(1, 2), torch.tensor([[2 * LOG3, 0]]), temperature=2)
    assert loss.item() == pytest.approx(4 * DIVERGENCE, rel=1e-5)


def test_three_levels_are_weighted_and_summed():
    student = Output(torch.zeros(1, 2), torch.tensor([[[0.5, 0.5]]]), torch.tensor([[1.0, 2.0]]), None)
    teacher = Output(torch.tensor([[LOG3, 0]]), torch.tensor([[[1.0, 0.0]]]), torch.tensor([[1.0, 4.0]]), None)
    loss = ThreeLevelDistillation(logits=2, attention=3, descriptor=5, temperature=1)(student, teacher)
    assert loss.item() == pytest.approx(2 * DIVERGENCE + 3 * 0.25 + 5 * 2)


def test_the_fake_quantiser_and_its_gradients():
    weight, scale = torch.tensor([0.26, -0.14, 20.0], requires_grad=True), torch.tensor(0.1, requires_grad=True)
    rounded = fake_quantize(weight, scale)
    rounded.sum().backward()
    assert rounded.tolist() == pytest.approx([0.3, -0.1, 12.7])
    assert weight.grad.tolist() == pytest.approx([1, 1, 0])
    assert scale.grad.item() == pytest.approx((3 - 2.6) + (-1 + 1.4) + 127)


@pytest.mark.parametrize("convolution", [False, True])
def test_factorisation_keeps_the_largest_singular_values(convolution):
    # A scaled permutation, whose singular values are its entries. 16 and 9 are 25/26 of their squares.
    weight = torch.zeros(6, 6)
    weight[0, 2], weight[3, 1], weight[5, 0] = 4, -3, 1
    layer = torch.nn.Conv2d(6, 6, 1) if convolution else torch.nn.Linear(6, 6)
    layer.load_state_dict({"weight": weight.view_as(layer.weight), "bias": torch.full((6,), 0.5)})
    inputs = torch.tensor([[1.0, 2, 3, 4, 5, 6]])

    thin = low_rank(layer, energy=0.9)
    assert [part.weight.shape[:2] for part in thin] == [(2, 6), (6, 2)]
    outputs = thin(inputs[..., None, None] if convolution else inputs)
    assert outputs.flatten().tolist() == pytest.approx([12.5, 0.5, 0.5, -5.5, 0.5, 0.5], abs=1e-5)
    assert low_rank(layer, energy=0.99) is layer
