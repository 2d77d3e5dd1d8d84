"""Writes a network as ONNX, with weights stored small, and reads it back into torch."""

import logging
import math
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from biteai.training.compression.quantize import LIMIT, per_channel
from biteai.training.export.served import ServedNet, named_outputs


def export_onnx(network: nn.Module, size: int, path: Path) -> Path:
    """Weights that `fix_int8` rounded are stored as int8, and the rest as fp16."""
    served = ServedNet(network)
    example = torch.zeros(2, size, size, 3, dtype=torch.uint8)
    with torch.no_grad():
        outputs = list(named_outputs(served.net, example))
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


def read_weights(path: Path) -> dict[str, Tensor]:
    """The tensors of an exported file, expanded to fp32, under the names that they have in torch, with int8 scales."""
    graph = onnx.load(path).graph
    tensors = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type in ("Cast", "Mul") and all(name in tensors for name in node.input):
            tensors[node.output[0]] = math.prod((tensors[name].float() for name in node.input), start=torch.ones(()))
            if node.op_type == "Mul":
                tensors[f"{node.output[0]}_scale"] = tensors[node.input[1]].flatten()
    return {name.removeprefix("net."): tensor for name, tensor in tensors.items()}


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
