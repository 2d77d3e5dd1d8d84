"""Replaces 1x1 convolutions and linear layers with two thinner ones, by truncated SVD."""

import torch
from torch import nn

from biteai.training.compression.quantize import weighted_layers


def factorize(network: nn.Module, energy: float) -> None:
    """Each layer keeps `energy` of its squared singular values, or stays whole where that would save nothing."""
    for name, layer in weighted_layers(network):
        if isinstance(layer, nn.Linear) or (layer.kernel_size == layer.stride == (1, 1) and layer.groups == 1):
            network.set_submodule(name, low_rank(layer, energy))


@torch.no_grad()
def low_rank(layer: nn.Conv2d | nn.Linear, energy: float) -> nn.Module:
    weight = layer.weight.flatten(1)
    (outputs, inputs), (left, values, right) = weight.shape, torch.linalg.svd(weight, full_matrices=False)
    rank = 1 + int((values.square().cumsum(0) < energy * values.square().sum()).sum())
    if rank * (inputs + outputs) >= inputs * outputs:
        return layer

    def dense(matrix: torch.Tensor, bias: torch.Tensor | None) -> nn.Module:
        rows, columns = matrix.shape
        part = nn.Linear(columns, rows) if isinstance(layer, nn.Linear) else nn.Conv2d(columns, rows, 1)
        part.weight, part.bias = nn.Parameter(matrix.reshape(part.weight.shape).contiguous()), bias
        return part

    # Shared evenly, so that both halves train at the same pace.
    root = values[:rank].sqrt()
    return nn.Sequential(dense(root[:, None] * right[:rank], None), dense(left[:, :rank] * root, layer.bias))
