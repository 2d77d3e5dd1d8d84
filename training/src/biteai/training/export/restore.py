"""A bundle's teacher or student as a torch network again, so that it can be fine-tuned from the bundle alone."""

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle, ModelEntry
from biteai.training.compression.quantize import weighted_layers
from biteai.training.export.onnx_file import read_weights
from biteai.training.export.served import fold_batch_norm
from biteai.training.models.attention import Architecture, AttentionNet


def restore_network(bundle: Bundle, entry: ModelEntry) -> AttentionNet:
    """Its BatchNorm layers stay folded into the convolutions, which is how a few photos should find them: frozen."""
    if "architecture" not in entry.training:
        raise SetupError(f"The {entry.name} in {bundle.folder} does not record its architecture. Train it again.")
    network = AttentionNet(Architecture.model_validate(entry.training["architecture"])).eval()
    fold_batch_norm(network)
    weights = read_weights(bundle.verified_path(entry.onnx))
    # The exporter leaves out a bias of zeros, and folds the constants that the constructor has set already.
    for name, tensor in network.state_dict().items():
        if name in weights:
            tensor.copy_(weights[name])
        elif name.endswith(".bias"):
            tensor.zero_()
        elif name.endswith(".weight"):
            raise SetupError(f"{entry.onnx.name} in {bundle.folder} lacks {name}, so it cannot be restored.")
    for name, layer in weighted_layers(network):
        if f"{name}.weight_scale" in weights:
            layer.register_buffer("weight_scale", weights[f"{name}.weight_scale"])
    return network


def is_restorable(entry: ModelEntry) -> bool:
    return "architecture" in entry.training and entry.replay is not None
