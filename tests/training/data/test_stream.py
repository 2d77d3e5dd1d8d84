import numpy as np
import torch

from biteai.training.data.dataset import Dataset
from biteai.training.data.stream import StreamConfig, ViewStream
from biteai.training.data.views import WHOLE


def test_views_are_fresh_yet_follow_from_the_seed_and_the_weights(made_up_data, tmp_path):
    dataset = Dataset.read([made_up_data])
    config = StreamConfig(views=20, batch_size=5, crops=False, repeats=2)
    stream = ViewStream(dataset.photos[:3], config, tmp_path, torch.device("cpu"))

    first, again = (list(stream.epoch(np.array([0, 1, 0], np.float32), np.random.default_rng(0))) for _ in range(2))

    assert len(first) == stream.batches_per_epoch == 4
    assert all(torch.equal(one.inputs, other.inputs) for one, other in zip(first, again, strict=True))
    assert len(torch.cat([batch.inputs for batch in first]).unique(dim=0)) == 10
    assert all((batch.rows == 1).all() and (batch.framings == WHOLE).all() for batch in first)
