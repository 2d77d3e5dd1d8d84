"""A network in the form that every model file holds."""

import copy
import itertools

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from biteai.training.models.attention import Output


class ServedNet(nn.Module):
    """A copy with BatchNorm folded, which returns a plain tuple."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.net = copy.deepcopy(network).cpu()
        fold_batch_norm(self.eval())

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return tuple(named_outputs(self.net, pixels).values())


def named_outputs(network: nn.Module, pixels: Tensor) -> dict[str, Tensor]:
    output = network(pixels)
    if isinstance(output, Output):
        return output.served()
    return output if isinstance(output, dict) else {"logits": output}


def fold_batch_norm(network: nn.Module) -> None:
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
