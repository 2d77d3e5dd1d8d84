"""Weight-only int8: simulated during training with learned scales (section 3.7 of the BiteAI paper)."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

LIMIT = 127


def fake_quantize(weight: Tensor, scale: Tensor) -> Tensor:
    """Rounds to the int8 grid. Gradients pass straight through the rounding, and not through the clipping."""
    steps = (weight / scale).clamp(-LIMIT, LIMIT)
    return (steps + (steps.round() - steps).detach()) * scale


def per_channel(values: Tensor, weight: Tensor) -> Tensor:
    return values.view(-1, *[1] * (weight.ndim - 1))


class LearnedQuantizer(nn.Module):
    """One scale a layer, as in the paper, or one a channel: those of a depthwise layer can differ a hundredfold.

    It is learned as a logarithm, so that it stays positive and moves in proportion to its size.
    """

    def __init__(self, weight: Tensor, per_layer: bool) -> None:
        super().__init__()
        largest = weight.detach().reshape(1 if per_layer else len(weight), -1).abs().amax(1)
        self.log_scale = nn.Parameter((largest.clamp(min=1e-8) / LIMIT).log())

    def forward(self, weight: Tensor) -> Tensor:
        return fake_quantize(weight, per_channel(self.log_scale.exp(), weight))


def weighted_layers(network: nn.Module) -> Iterator[tuple[str, nn.Conv2d | nn.Linear]]:
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Conv2d | nn.Linear):
            yield name, layer


def simulate_int8(network: nn.Module, per_layer: bool = False) -> None:
    for _, layer in weighted_layers(network):
        parametrize.register_parametrization(layer, "weight", LearnedQuantizer(layer.weight, per_layer))


def fix_int8(network: nn.Module) -> None:
    """Ends the simulation: each layer keeps its rounded weights, and their scales as `weight_scale`."""
    for _, layer in weighted_layers(network):
        scale = layer.get_parameter("parametrizations.weight.0.log_scale").detach().exp()
        with torch.no_grad():
            parametrize.remove_parametrizations(layer, "weight")
        layer.register_buffer("weight_scale", scale)


def round_again(network: nn.Module) -> None:
    """For int8 layers whose weights have changed since `fix_int8`. Others stay as they are."""
    for _, layer in weighted_layers(network):
        if hasattr(layer, "weight_scale"):
            simulate_int8(layer)
            fix_int8(layer)
