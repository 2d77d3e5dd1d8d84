"""Photos listed in CSV files of the form `path,label,group,split,source`, with a few optional columns."""

import csv
import hashlib
import os
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from PIL import Image

from biteai.shared.errors import PhotoError, SetupError
from biteai.shared.photos.borders import load_trimmed
from biteai.shared.photos.decoding import read_photo
from biteai.shared.photos.limits import UPLOAD_SIZE

COLUMNS = ("path", "label", "group", "split", "source")
OPTIONAL_COLUMNS = ("pattern", "second_pattern", "skin_tone", "donor")
NOT_SKIN = "not_skin"
# In a pattern column, it marks a collage or a drawing. It is not a pattern.
UNUSABLE = "unusable"
VALIDATION_SHARE = 0.1
FITTED_SPLITS = ("train", "unlabelled")
# The twins repeat test photos on purpose, and nothing is fitted on them.
TWIN = "twin"
# The source of the altered copies that `prepare` balances classes with.
AUGMENTED = "augmented"


@dataclass(frozen=True)
class Photo:
    path: Path
    label: str
    group: str
    split: str
    source: str
    # One for each time that the photo's pattern was labelled.
    pattern_votes: tuple[str, ...] = ()
    # Fitzpatrick's scale, 1 to 6.
    skin_tone: int | None = None
    # The same for all the photos of one person, where an export knows it.
    donor: str = ""

    @property
    def pattern(self) -> str:
        """The pattern to score against: none if its labels disagree."""
        votes = set(self.pattern_votes)
        return votes.pop() if len(votes) == 1 and UNUSABLE not in votes else ""

    def decode(self, size: int) -> Image.Image:
        try:
            return read_photo(self.path, size)
        except PhotoError as error:
            raise SetupError(f"{self.path}: {error.detail}") from error

    def load(self) -> Image.Image:
        """As a client would upload it."""
        return load_trimmed(self.decode, UPLOAD_SIZE)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()


@dataclass(frozen=True)
class Dataset:
    photos: list[Photo]

    @classmethod
    def read(cls, files: Sequence[Path]) -> Dataset:
        lists = [read_rows(file) for file in files]
        photos = [photo for listed in lists for photo in listed]
        _refuse_leaks(photos)
        held_out = {group for listed in lists for group in _validation_groups(listed)}
        held_out -= {photo.group for photo in photos if photo.split == "unlabelled"}
        return cls(
            [replace(p, split="validation") if p.group in held_out and p.split == "train" else p for p in photos]
        )

    def split(self, *names: str) -> list[Photo]:
        return [photo for photo in self.photos if photo.split in names]

    def skin(self, *names: str) -> list[Photo]:
        return [photo for photo in self.split(*names) if photo.label != NOT_SKIN]

    @cached_property
    def classes(self) -> list[str]:
        classes = sorted({photo.label for photo in self.skin("train")} - {""})
        if len(classes) < 2:
            raise SetupError("Training needs photos of at least two skin classes whose split is `train`.")
        return classes

    @cached_property
    def patterns(self) -> list[str]:
        """Empty if there are too few to learn."""
        patterns = sorted({vote for photo in self.skin(*FITTED_SPLITS) for vote in photo.pattern_votes} - {UNUSABLE})
        return patterns if len(patterns) > 1 else []

    @property
    def final_splits(self) -> list[str]:
        """The splits that are scored unless others are asked for."""
        names = {photo.split for photo in self.photos}
        return sorted(filter(is_final, names)) or ["validation"]

    def originals(self) -> Dataset:
        """For stages that make views of their own."""
        return Dataset([photo for photo in self.photos if photo.source != AUGMENTED or photo.split != "train"])

    def summary(self) -> dict[str, int]:
        return dict(Counter(photo.split for photo in self.split(*FITTED_SPLITS, "validation")))


def is_final(split: str) -> bool:
    """Whether a split is for scoring alone."""
    return split == "outside" or split.startswith("test")


def class_id(name: str) -> str:
    """`Bed Bugs` and `bed-bugs` are both `bed_bugs`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).lower()))


def fingerprint(photos: Iterable[Photo]) -> str:
    text = "".join(",".join([p.digest, p.label, p.group, p.split, *p.pattern_votes]) + "\n" for p in photos)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def read_rows(file: Path) -> list[Photo]:
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except (OSError, UnicodeDecodeError) as error:
        raise SetupError(f"Cannot read {file} as a UTF-8 CSV file: {error}.") from error
    reader = csv.reader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count))
    header = [name.strip().lower() for name in next(reader, [])]
    if missing := [name for name in COLUMNS if name not in header]:
        raise SetupError(f"The first line of {file} must name the columns; it lacks {', '.join(missing)}.")
    photos = []
    for cells in reader:
        if not "".join(cells).strip():
            continue
        row = defaultdict(str, zip(header, (cell.strip() for cell in cells), strict=False))
        path = file.parent / row["path"].replace("\\", "/")
        label, split = class_id(row["label"]), row["split"].lower()
        if not path.is_file():
            raise SetupError(f"{file}, line {reader.line_num}: there is no file {path}.")
        votes = tuple(vote for column in ("pattern", "second_pattern") if (vote := class_id(row[column])))
        if not split or not (label or votes or split == "unlabelled"):
            raise SetupError(
                f"{file}, line {reader.line_num}: a photo needs a split, and a label or a pattern unless `unlabelled`."
            )
        if not re.fullmatch(r"([1-6]([.,]0+)?)?", row["skin_tone"]):
            raise SetupError(
                f"{file}, line {reader.line_num}: `skin_tone` is 1 to 6 or empty, not {row['skin_tone']!r}."
            )
        if split not in (*FITTED_SPLITS, "validation", "outside", TWIN) and not split.startswith("test"):
            raise SetupError(
                f"{file}, line {reader.line_num}: unknown split {split!r}. "
                "Use train, validation, unlabelled, outside, twin, or a name that starts with test."
            )
        label, tone = "" if split == "unlabelled" else label, int(row["skin_tone"][0]) if row["skin_tone"] else None
        photos.append(Photo(path, label, row["group"] or str(path), split, row["source"], votes, tone, row["donor"]))
    return photos


def write_rows(photos: Iterable[Photo], file: Path) -> None:
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([COLUMNS + OPTIONAL_COLUMNS, *(_row(photo, file.parent) for photo in photos)])


def _row(photo: Photo, folder: Path) -> tuple[object, ...]:
    # The leading dot keeps a spreadsheet from reading a name as a formula.
    path = f"./{Path(os.path.relpath(photo.path, folder)).as_posix()}"
    first, second, *_ = (*photo.pattern_votes, "", "")
    return path, photo.label, photo.group, photo.split, photo.source, first, second, photo.skin_tone, photo.donor


def _refuse_leaks(photos: list[Photo]) -> None:
    fitted = {photo.group for photo in photos if photo.split in FITTED_SPLITS}
    for photo in photos:
        if photo.group in fitted and photo.split not in (*FITTED_SPLITS, TWIN):
            raise SetupError(f"Group {photo.group} is both trained on and in `{photo.split}`. Give it one split.")


def _validation_groups(photos: list[Photo]) -> set[str]:
    """For a list that has none. By a hash of the group, so that adding photos does not reshuffle the others."""
    if any(photo.split == "validation" for photo in photos):
        return set()
    groups = {(photo.label, photo.group) for photo in photos if photo.split == "train"}
    sizes = Counter(label for label, _ in groups)
    held_out = {group for _, group in groups if zlib.crc32(group.encode()) % 100 < VALIDATION_SHARE * 100}
    # A class of a few photographs has none to spare.
    return held_out - {group for label, group in groups if sizes[label] * VALIDATION_SHARE < 1}
