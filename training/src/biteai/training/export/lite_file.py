"""Writes a network for the TorchScript Lite interpreter."""

import warnings
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.compression.quantize import weighted_layers
from biteai.training.export.served import ServedNet


def export_lite(network: nn.Module, size: int, path: Path) -> Path:
    """Not frozen: freezing the module would turn its fp16 weights back into fp32."""
    served = ServedNet(network)
    for name, layer in weighted_layers(served):
        served.set_submodule(name, _HalfLayer(layer))
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(served, torch.zeros(2, size, size, 3, dtype=torch.uint8), check_trace=False)
        traced._save_for_lite_interpreter(str(path))
    _drop_debug_records(path)
    return path


class _HalfLayer(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, layer: nn.Conv2d | nn.Linear) -> None:
        super().__init__()
        self.register_buffer("weight", layer.weight.detach().half().contiguous())
        self.register_buffer("bias", torch.zeros(len(layer.weight)) if layer.bias is None else layer.bias.detach())
        self.operation: Callable[..., Tensor] = functional.linear
        if isinstance(layer, nn.Conv2d):
            self.operation = partial(functional.conv2d, stride=layer.stride, padding=layer.padding, groups=layer.groups)

    def forward(self, features: Tensor) -> Tensor:
        return self.operation(features, self.weight.float(), self.bias)


def _drop_debug_records(path: Path) -> None:
    """They hold paths of the machine that trained, and no loader needs them."""
    with zipfile.ZipFile(path) as archive:
        records = [(record, archive.read(record)) for record in archive.infolist() if "debug" not in record.filename]
    with zipfile.ZipFile(path, "w") as archive:
        for record, content in records:
            archive.writestr(record, content)
