import pytest

from biteai.shared.errors import SetupError
from biteai.training.data.dataset import Dataset
from biteai.training.data.labels import soft_labels, soft_patterns
from biteai.training.data.sampling import class_weights, source_weights

HEADER = "path,label,group,split,source\n"
WIDE_HEADER = "path,label,group,split,source,pattern,second_pattern,skin_tone\n"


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
        (WIDE_HEADER + "a.jpg,ants,g,train,me,,,dark", "`skin_tone` is 1 to 6"),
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
    assert class_weights(photos).tolist() == pytest.approx([2 / 3, 2 / 3, 4 / 3, 4 / 3])


def test_a_pattern_is_trained_on_both_its_labels_and_scored_only_where_they_agree(read):
    rows = ["Spots,spots,5.0", "bump,spots,", "bump,,", "unusable,unusable,", "unusable,bump,"]
    dataset = read(WIDE_HEADER + "".join(f"a.jpg,,g,train,me,{row}\n" for row in rows))
    assert dataset.patterns == ["bump", "spots"]
    assert [photo.pattern for photo in dataset.photos] == ["spots", "", "bump", "", ""]
    assert soft_patterns(dataset.photos, dataset.patterns).tolist() == [[0, 1], [0.5, 0.5], [1, 0], [0, 0], [1, 0]]
    assert dataset.photos[0].skin_tone == 5


def test_spots_filed_as_no_bites_are_not_taught_as_nothing(read):
    photos = read(WIDE_HEADER + "a.jpg,no_bites,g1,test,me,clear\na.jpg,no_bites,g2,test,me,spots").photos
    assert soft_labels(photos, ["no_bites", "other_skin"]).tolist() == [[1, 0], [0.5, 0.5]]


def test_a_source_nine_times_the_size_counts_three_times(read):
    sources = ["clinic"] * 9 + ["web"]
    photos = read(HEADER + "".join(f"a.jpg,ants,g{n},test,{name}\n" for n, name in enumerate(sources))).photos
    weights = source_weights(photos)
    assert weights[:9].sum() == pytest.approx(3 * weights[9])


def test_a_list_with_no_validation_gets_some_beside_one_that_has_its_own(read, tmp_path):
    read(HEADER + "".join(f"a.jpg,ants,g{number},train,me\n" for number in range(100)))
    (tmp_path / "more.csv").write_text(HEADER + "a.jpg,fleas,h,validation,you")
    dataset = Dataset.read([tmp_path / "photos.csv", tmp_path / "more.csv"])
    assert {photo.label for photo in dataset.split("validation")} == {"ants", "fleas"}
