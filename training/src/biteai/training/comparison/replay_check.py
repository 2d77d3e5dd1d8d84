"""What two bundles make of the old one's replay statistics, which stand for the photos that it was trained on."""

import torch

from biteai.shared.inference.bundle import Bundle, ModelEntry
from biteai.training.export.replay import ReplayStatistics
from biteai.training.export.restore import is_restorable, restore_network
from biteai.training.models.attention import AttentionNet

# For `species` and `pattern`, a name for each made-up descriptor.
Names = dict[str, list[str]]
_SAMPLES = 10_000


@torch.no_grad()
def replay_answers(old: Bundle, new: Bundle, name: str) -> tuple[Names, Names, Names] | None:
    """The truth, the old answers and the new. None unless both have one trunk, since descriptors depend on it."""
    before, after = old.find(name), new.find(name)
    if not (before and after and is_restorable(before) and is_restorable(after)):
        return None
    first, second = restore_network(old, before), restore_network(new, after)
    if not _same_trunk(first, second):
        return None
    torch.manual_seed(0)
    replay = ReplayStatistics.load(old, before)
    cells = replay.draw_cells(_SAMPLES)
    descriptors, rows = replay.sample(cells), cells.tolist()

    def answers(network: AttentionNet, entry: ModelEntry) -> Names:
        best = {output: logits.argmax(1).tolist() for output, logits in network.classify(descriptors).items()}
        names = {"species": [entry.classes[index] for index in best["logits"]]}
        if entry.pattern_head:
            names["pattern"] = [entry.pattern_head.patterns[index] for index in best["pattern_logits"]]
        return names

    truth = {"species": [replay.labels[row] for row in rows], "pattern": [replay.patterns[row] for row in rows]}
    return truth, answers(first, before), answers(second, after)


def _same_trunk(first: AttentionNet, second: AttentionNet) -> bool:
    if first.architecture != second.architecture:
        return False
    pairs = zip(first.trunk.parameters(), second.trunk.parameters(), strict=True)
    return all(torch.allclose(ours, theirs, atol=1e-5) for ours, theirs in pairs)
