"""Runs one model file: uint8 pixels in; the outputs that its manifest names out."""

import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from biteai.shared.errors import SetupError
from biteai.shared.schemas.models import Preprocessing

Runtime = Literal["onnx", "torchscript"]
Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Network = Callable[[Pixels], Sequence[Floats]]


def model_input(photo: Image.Image, preprocessing: Preprocessing) -> Pixels:
    """A batch of one."""
    return np.asarray(photo.resize(preprocessing.size, Image.Resampling.BILINEAR))[np.newaxis]


def load_onnx(path: Path) -> Network:
    # One thread a photo, and callers run photos side by side. Left alone, the runtime would size
    # a pool for the host and not for a container's quota, and spin while idle.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda pixels: list(session.run(None, {name: pixels}))


def require_torchscript() -> None:
    if find_spec("torch") is None:
        raise SetupError(
            'The TorchScript runtime needs torch. In the project folder, run: pip install ".[torchscript]"'
        )


def load_torchscript(path: Path) -> Network:
    require_torchscript()
    import torch
    from torch.jit.mobile import _load_for_lite_interpreter

    torch.set_num_threads(1)
    with warnings.catch_warnings(action="ignore"):  # torch announces that the format is deprecated
        module = _load_for_lite_interpreter(str(path))

    def run(pixels: Pixels) -> list[Floats]:
        with torch.inference_mode():
            return [output.numpy() for output in module(torch.tensor(pixels))]

    return run
