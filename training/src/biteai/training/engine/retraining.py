"""Classifier retraining: the species head alone, fitted again on plain photos with the classes balanced.

Training spends most of its effort on the expert's embedding, and leaves this head short of what the features allow.
"""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from biteai.training.compression.quantize import round_again
from biteai.training.data.dataset import Photo
from biteai.training.data.labels import soft_labels
from biteai.training.data.loader import DataLoader, Renderer
from biteai.training.data.sampling import class_weights
from biteai.training.engine.validation import predict
from biteai.training.job import Job
from biteai.training.models.attention import AttentionNet
from biteai.training.models.linear_probe import fit_correction

PENALTY = 1e-4


def descriptors_of(network: AttentionNet, photos: Sequence[Photo], size: int, job: Job) -> Tensor:
    loader = DataLoader(photos, Renderer.of_pixels(size), job.work)
    return predict(lambda pixels: {"descriptor": network(pixels).descriptor}, loader, job.device)["descriptor"]


def with_species_retrained(
    network: AttentionNet, photos: Sequence[Photo], descriptors: Tensor, classes: list[str]
) -> AttentionNet:
    retrained, rows = copy.deepcopy(network).cpu(), [row for row, photo in enumerate(photos) if photo.label in classes]
    labelled, head = [photos[row] for row in rows], retrained.species_head
    with torch.no_grad():
        hidden, logits = retrained.hidden(descriptors[rows]), retrained.classify(descriptors[rows])["logits"]
    centre, spread = hidden.mean(0), hidden.var(0).sum().sqrt().clamp(min=1e-3)
    labels, weights = torch.from_numpy(soft_labels(labelled, classes)), torch.from_numpy(class_weights(labelled))
    correction = nn.Linear(head.in_features, head.out_features)
    fit_correction(correction, (hidden - centre) / spread, logits, labels, weights, PENALTY)
    with torch.no_grad():
        head.weight.add_(correction.weight / spread)
        head.bias.add_(correction(-centre / spread))
    round_again(head)
    return retrained.to(network.species_head.weight.device)
