import pytest

from tests.support.pictures import not_skin, saved, skin

MAKERS = {
    "midges": lambda seed: skin(seed, (128, 96), bites=9, radius=0.025),
    "ticks": lambda seed: skin(seed, (128, 96), bites=1, radius=0.2),
    "not_skin": lambda seed: not_skin(seed, (200, 150)),
}


@pytest.fixture(scope="session")
def made_up_data(tmp_path_factory):
    """A tiny data set with a class of the user's own."""
    folder, lines = tmp_path_factory.mktemp("data"), ["path,label,group,split,source"]
    for label, make in MAKERS.items():
        for seed, split in enumerate(["train"] * 12 + ["validation"] * 2 + ["test"] * 4):
            (folder / f"{label}{seed}.jpg").write_bytes(saved(make(seed)))
            lines.append(f"{label}{seed}.jpg,{label},{label}{seed},{split},source{seed % 2}")
    (folder / "photos.csv").write_text("\n".join(lines))
    return folder / "photos.csv"
