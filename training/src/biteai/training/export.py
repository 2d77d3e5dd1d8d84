"""Writes a network as the files that the runtimes load, with weights stored small."""

import copy
import itertools
import logging
import warnings
import zipfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from biteai.training.quantize import LIMIT, per_channel, weighted_layers


class _Served(nn.Module):
    """A copy with BatchNorm folded, which returns logits and then the attention map if there is one."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.net = copy.deepcopy(network).cpu()
        _fold_batch_norm(self.eval())

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        output = self.net(pixels)
        return output[:2] if isinstance(output, tuple) else (output,)


def export_onnx(network: nn.Module, size: int, path: Path) -> Path:
    """Weights that `fix_int8` rounded are stored as int8, and the rest as fp16."""
    served = _Served(network)
    example = torch.zeros(2, size, size, 3, dtype=torch.uint8)
    with torch.no_grad():
        outputs = ["logits", "attention"][: len(served(example))]
    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            served,
            (example,),
            input_names=["pixels"],
            output_names=outputs,
            dynamic_shapes=({0: "N"},),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    scales = {
        name.removesuffix("_scale"): buffer for name, buffer in served.named_buffers() if name.endswith(".weight_scale")
    }
    _store_small(model.graph, scales)
    _strip(model.graph)
    onnx.save(model, path)
    return path


def export_lite(network: nn.Module, size: int, path: Path) -> Path:
    """For the TorchScript Lite interpreter. Freezing the module would turn its fp16 weights back into fp32."""
    served = _Served(network)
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


def _fold_batch_norm(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                fused = fuse_conv_bn_eval(conv, norm)
                if hasattr(fused, "weight_scale"):
                    assert norm.running_var is not None
                    gain = norm.weight.detach() * torch.rsqrt(norm.running_var + norm.eps)
                    fused.weight_scale = (fused.get_buffer("weight_scale") * gain.abs()).clamp(min=1e-20)
                setattr(parent, conv_name, fused)
                # timm keeps the activation inside its BatchNorm layer.
                setattr(parent, norm_name, getattr(norm, "act", nn.Identity()))


def _store_small(graph: onnx.GraphProto, scales: Mapping[str, Tensor]) -> None:
    """Cast and Mul fold away when the model loads; DequantizeLinear would run on every call."""
    expansions, extra = [], []
    for index, tensor in enumerate(graph.initializer):
        name, stored = tensor.name, f"w{index}"
        if tensor.data_type != TensorProto.FLOAT or sum(length > 1 for length in tensor.dims) < 2:
            continue
        weight = torch.tensor(numpy_helper.to_array(tensor))
        if name in scales:
            scale = per_channel(scales[name], weight)
            steps = (weight / scale).round().clamp(-LIMIT, LIMIT)
            tensor.CopyFrom(numpy_helper.from_array(steps.numpy().astype(np.int8), stored))
            extra.append(numpy_helper.from_array(scale.numpy(), f"{stored}s"))
            expansions.append(helper.make_node("Cast", [stored], [f"{stored}f"], to=TensorProto.FLOAT))
            expansions.append(helper.make_node("Mul", [f"{stored}f", f"{stored}s"], [name]))
        else:
            tensor.CopyFrom(numpy_helper.from_array(weight.half().numpy(), stored))
            expansions.append(helper.make_node("Cast", [stored], [name], to=TensorProto.FLOAT))
    nodes = [*expansions, *graph.node]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.initializer.extend(extra)


def _strip(graph: onnx.GraphProto) -> None:
    """The exporter's notes weigh a quarter of a megabyte and hold paths of the machine that trained."""
    graph.ClearField("value_info")
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")


def _drop_debug_records(path: Path) -> None:
    """They hold paths of the machine that trained, and no loader needs them."""
    with zipfile.ZipFile(path) as archive:
        records = [(record, archive.read(record)) for record in archive.infolist() if "debug" not in record.filename]
    with zipfile.ZipFile(path, "w") as archive:
        for record, content in records:
            archive.writestr(record, content)
