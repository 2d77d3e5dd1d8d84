from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biteai.training.comparison.compare import Row
from biteai.training.data.dataset import Photo
from biteai.training.evaluation.bootstrap import Figure
from biteai.training.finetuning.donations import split_donations


def donations(rows):
    return [Photo(Path(), "fleas", f"g{group}", "train", "", donor=donor) for group, donor in rows]


def sides(photos, field):
    return [{getattr(photo, field) for photo in photos if photo.split == split} - {""} for split in ("train", "test")]


@given(st.lists(st.tuples(st.integers(0, 80), st.sampled_from(["", *"abcdefghijklmnop"])), min_size=1, max_size=60))
def test_no_repeat_group_and_no_donor_is_on_both_sides_unless_that_is_said(rows):
    photos, by_donor = split_donations(donations(rows))
    assert set.isdisjoint(*sides(photos, "group"))
    assert not by_donor or set.isdisjoint(*sides(photos, "donor"))


@pytest.mark.parametrize(("donors", "kept_apart"), [(20, True), (1, False)])
def test_a_quarter_is_held_out_even_from_one_donor(donors, kept_apart):
    photos, by_donor = split_donations(donations((number, str(number % donors)) for number in range(100)))
    assert (sum(photo.split == "test" for photo in photos), by_donor) == (25, kept_apart)


@pytest.mark.parametrize(
    ("judged_as", "change", "fails"),
    [
        ("accuracy", (-0.01, -0.05, 0.03), False),
        ("accuracy", (-0.01, -0.015, -0.005), True),
        ("accuracy", (-0.03, -0.1, 0.04), True),
        ("danger", (0.01, 0, 0.03), True),
        ("danger", (0, 0, 0), False),
        ("error", (0.01, -0.01, 0.03), False),
        ("error", (0.05, 0.01, 0.09), True),
        ("", (-0.5, -0.6, -0.4), False),
    ],
)
def test_what_counts_as_worse(judged_as, change, fails):
    figure = Figure(**dict(zip(("value", "low", "high"), change, strict=True)), of=100)
    assert Row("", 0, 0, figure, judged_as).fails == fails
