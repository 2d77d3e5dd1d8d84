import math

import pytest
import torch

from biteai.training.models.expert_head import ExpertHead, GaussianKernel


def test_the_kernel_maps_its_anchors_to_vectors_whose_products_are_their_nearness():
    anchors = torch.tensor([[0.0, 0], [1, 0], [0, 2]])
    mapped = GaussianKernel(anchors)(anchors)
    squared_distances = [0, 1, 4, 1, 0, 5, 4, 5, 0]
    assert (mapped @ mapped.T).flatten().tolist() == pytest.approx([math.exp(-d / 2) for d in squared_distances], 1e-4)


def test_only_the_kernel_head_learns_classes_that_no_line_divides():
    # Each corner comes twice, as copies of a photo do.
    features = [torch.tensor([[1.0, 1], [-1, -1], [1, -1], [-1, 1]]).repeat(2, 1)[:, None]]
    truth = [0, 0, 1, 1] * 2

    def guesses(kernel):
        head = ExpertHead({}, features, 2, kernel)
        head.fit(features, torch.eye(2)[truth], torch.ones(8))
        return head([features[0][:, 0]]).argmax(1).tolist()

    assert guesses(kernel=True) == truth != guesses(kernel=False)
