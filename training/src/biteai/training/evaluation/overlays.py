"""A sheet of photos under their attention maps. Unlike the report, it holds photos, so mind who gets it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Canvas

from biteai.shared.inference.model import Model
from biteai.shared.inference.verdict import judge
from biteai.training.data import Photo

_COLUMNS, _ROWS = 6, 3


def write_overlays(model: Model, photos: Sequence[Photo], path: Path) -> None:
    """Writes nothing for a model that returns no attention map."""
    canvas = Canvas(figsize=(2 * _COLUMNS, 2.3 * _ROWS), layout="constrained")
    for cell, row in enumerate(np.unique(np.linspace(0, len(photos) - 1, _COLUMNS * _ROWS).astype(int)), 1):
        image = photos[row].load()
        logits, *attention = model.run(image)
        if not attention:
            return
        best, probability = next(iter(judge(logits, model.spec).probabilities.items()))
        axes = canvas.add_subplot(_ROWS, _COLUMNS, cell)
        axes.imshow(image, extent=(0, 1, 0, 1))
        axes.imshow(attention[0], "viridis", extent=(0, 1, 0, 1), alpha=0.4, interpolation="bicubic")
        axes.set_title(f"{photos[row].label}\n→ {best} {probability:.0%}", fontsize=9, parse_math=False)
        axes.set_axis_off()
    canvas.savefig(path, dpi=90)
