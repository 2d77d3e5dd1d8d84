"""Multinomial logistic regression on fixed features, as a correction to logits that exist already."""

import torch
from torch import Tensor, nn


def fit_correction(
    linear: nn.Linear, features: Tensor, logits: Tensor | float, labels: Tensor, weights: Tensor, penalty: float
) -> None:
    for parameter in linear.parameters():
        nn.init.zeros_(parameter)
    optimizer = torch.optim.LBFGS(linear.parameters(), max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        errors = -((linear(features) + logits).log_softmax(-1) * labels).sum(-1)
        total: Tensor = (errors * weights).mean() / weights.mean() + penalty * linear.weight.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
