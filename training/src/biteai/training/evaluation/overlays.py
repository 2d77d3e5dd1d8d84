"""A sheet of photos under their attention maps. Unlike the report, it holds photos, so mind who gets it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Canvas

from biteai.shared.inference.model import Model
from biteai.shared.inference.verdict import judge
from biteai.training.data.dataset import Photo

_COLUMNS, _ROWS = 6, 3


def write_overlays(model: Model, photos: Sequence[Photo], path: Path) -> None:
    """Writes nothing for a model that returns no attention map."""
    if "attention" not in model.spec.outputs:
        return
    canvas = Canvas(figsize=(2 * _COLUMNS, 2.3 * _ROWS), layout="constrained")
    for cell, row in enumerate(np.unique(np.linspace(0, len(photos) - 1, _COLUMNS * _ROWS).astype(int)), 1):
        image = model.load_photo(photos[row].decode)
        outputs = model.run(image)
        if outputs.attention is None:
            return
        verdict = judge(outputs, model.spec)
        best, probability = next(iter(verdict.probabilities.items()))
        truth = f"{photos[row].pattern} {photos[row].label}"
        answer = f"{verdict.pattern.id if verdict.pattern else ''} {best} {probability:.0%}"
        axes = canvas.add_subplot(_ROWS, _COLUMNS, cell)
        axes.imshow(image, extent=(0, 1, 0, 1))
        axes.imshow(outputs.attention, "viridis", extent=(0, 1, 0, 1), alpha=0.4, interpolation="bicubic")
        axes.set_title(f"{truth}\n→ {answer}", fontsize=9, parse_math=False)
        axes.set_axis_off()
    canvas.savefig(path, dpi=90)
