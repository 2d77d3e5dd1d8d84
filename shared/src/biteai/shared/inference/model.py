"""One model of a bundle, ready to run on a photo."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from biteai.shared.inference.runtimes import Network, Runtime, load_onnx, load_torchscript, model_input
from biteai.shared.inference.verdict import Outputs
from biteai.shared.photos.borders import PhotoLoader, load_trimmed
from biteai.shared.photos.limits import UPLOAD_SIZE
from biteai.shared.schemas.models import ModelSpec
from biteai.shared.schemas.predictions import ModelUsed

# A JPEG decodes much sooner at half its size, and a 4:3 upload then still has this many pixels each way.
_HALF_UPLOAD_SIDE = UPLOAD_SIZE // 2 * 3 // 4


class Model:
    """Its file is found and loaded on first use, so a command pays only for the models that it runs."""

    def __init__(self, spec: ModelSpec, locate: Callable[[], Path], runtime: Runtime = "onnx") -> None:
        self.spec = spec
        self.used = ModelUsed(name=spec.name, version=spec.version, runtime=runtime)
        small = max(spec.preprocessing.size) <= _HALF_UPLOAD_SIDE
        self.photo_size = UPLOAD_SIZE // 2 if small else UPLOAD_SIZE
        self._locate = locate
        self._network: Network | None = None
        self._loading = threading.Lock()

    def load_photo(self, load: PhotoLoader) -> Image.Image:
        """Without plain borders, and no larger than this model needs."""
        return load_trimmed(load, self.photo_size)

    def run(self, photo: Image.Image) -> Outputs:
        return self.run_batch([photo])[0]

    def run_batch(self, photos: Sequence[Image.Image]) -> list[Outputs]:
        with self._loading:
            if self._network is None:
                self._network = (load_onnx if self.used.runtime == "onnx" else load_torchscript)(self._locate())
        batches = self._network(np.concatenate([model_input(photo, self.spec.preprocessing) for photo in photos]))
        named = (dict(zip(self.spec.outputs, rows, strict=False)) for rows in zip(*batches, strict=True))
        return [Outputs(rows["logits"], *map(rows.get, Outputs._fields[1:])) for rows in named]
