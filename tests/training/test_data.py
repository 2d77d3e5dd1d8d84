import pytest

from biteai.shared.errors import SetupError
from biteai.training.data import Dataset, balancing_weights, soft_labels

HEADER = "path,label,group,split,source\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "a.jpg").touch()
        (tmp_path / "photos.csv").write_text(text, encoding=encoding, newline="")
        return Dataset.read([tmp_path / "photos.csv"])

    return read_text


def test_a_list_saved_by_a_spreadsheet_reads_the_same(read):
    clean = read(HEADER + "a.jpg,bed_bugs,g,test,me\n")
    assert read("Path; Label;Group;Split;Source;\r\n;;;;;\r\na.jpg;Bed Bugs ;g;Test;me;\r\n", "utf-8-sig") == clean


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("file,class\n", "lacks path, label"),
        (HEADER + "b.jpg,ants,g,train,me", "line 2: there is no file"),
        (HEADER + "a.jpg,,g,train,me", "line 2: a photo needs"),
        (HEADER + "a.jpg,ants,g,trian,me", "unknown split 'trian'"),
        (HEADER + "a.jpg,ants,g,train,me\na.jpg,ants,g,test,me", "both trained on and in `test`"),
    ],
)
def test_a_bad_list_names_the_cause(read, text, words):
    with pytest.raises(SetupError, match=words):
        read(text)


def test_validation_takes_whole_groups_and_never_changes_its_mind(read):
    def held_out(groups):
        dataset = read(HEADER + "".join(f"a.jpg,ants,g{number},train,me\n" * 2 for number in range(groups)))
        held = {photo.group for photo in dataset.split("validation")}
        assert not held & {photo.group for photo in dataset.split("train")}
        return held

    assert 10 <= len(held_out(200)) <= 30
    assert held_out(200) < held_out(400)


def test_copies_share_their_labels_and_their_weight(read):
    rows = ["ants,g1", "fleas,g1", "ants,g2", "fleas,g3"]
    photos = read(HEADER + "".join(f"a.jpg,{row},test,me\n" for row in rows)).photos
    assert soft_labels(photos, ["ants", "fleas"]).tolist() == [[0.5, 0.5], [0.5, 0.5], [1, 0], [0, 1]]
    assert balancing_weights(photos).tolist() == pytest.approx([2 / 3, 2 / 3, 4 / 3, 4 / 3])
