"""Photos listed in CSV files of the form `path,label,group,split,source`."""

import csv
import hashlib
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from biteai.shared.errors import PhotoError, SetupError
from biteai.shared.photos.decoding import read_photo

COLUMNS = ("path", "label", "group", "split", "source")
NOT_SKIN = "not_skin"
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

    def load(self) -> Image.Image:
        try:
            return read_photo(self.path)
        except PhotoError as error:
            raise SetupError(f"{self.path}: {error.detail}") from error

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()


@dataclass(frozen=True)
class Dataset:
    photos: list[Photo]

    @classmethod
    def read(cls, files: Sequence[Path]) -> "Dataset":
        photos = [photo for file in files for photo in _read_rows(file)]
        _refuse_leaks(photos)
        return cls(_carve_validation(photos))

    def split(self, *names: str) -> list[Photo]:
        return [photo for photo in self.photos if photo.split in names]

    def skin(self, *names: str) -> list[Photo]:
        return [photo for photo in self.split(*names) if photo.label != NOT_SKIN]

    @cached_property
    def classes(self) -> list[str]:
        classes = sorted({photo.label for photo in self.skin("train")})
        if len(classes) < 2:
            raise SetupError("Training needs photos of at least two skin classes whose split is `train`.")
        return classes

    @property
    def final_splits(self) -> list[str]:
        """The splits that are scored unless others are asked for."""
        names = {photo.split for photo in self.photos}
        return sorted(name for name in names if name == "outside" or name.startswith("test")) or ["validation"]

    def originals(self) -> "Dataset":
        """For stages that make views of their own."""
        return Dataset([photo for photo in self.photos if photo.source != AUGMENTED or photo.split != "train"])

    def summary(self) -> dict[str, int]:
        return dict(Counter(photo.split for photo in self.split(*FITTED_SPLITS, "validation")))


def class_id(name: str) -> str:
    """`Bed Bugs` and `bed-bugs` are both `bed_bugs`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).lower()))


def fingerprint(photos: Iterable[Photo]) -> str:
    text = "".join(f"{photo.digest},{photo.label},{photo.group},{photo.split}\n" for photo in photos)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def own_labels(photos: Sequence[Photo], classes: list[str]) -> NDArray[np.float32]:
    return np.array([[photo.label == label for label in classes] for photo in photos], np.float32)


def soft_labels(photos: Sequence[Photo], classes: list[str]) -> NDArray[np.float32]:
    """A photograph filed under several classes shares its label among them. Unlabelled rows are zero."""
    votes: dict[str, NDArray[np.float32]] = defaultdict(lambda: np.zeros(len(classes), np.float32))
    for photo in photos:
        if photo.label in classes:
            votes[photo.group][classes.index(photo.label)] += 1
    table = np.stack([votes[photo.group] for photo in photos])
    return np.asarray(table / table.sum(axis=1, keepdims=True).clip(min=1))


def balancing_weights(photos: Sequence[Photo]) -> NDArray[np.float32]:
    """Weights with a mean of 1. Copies of a photograph count once, and classes count about equally.

    A rare class is lifted only to half the typical one: more would teach its few photos by heart.
    Unlabelled photos keep the weight of a typical labelled one.
    """
    copies = Counter(photo.group for photo in photos)
    photographs: dict[str, float] = defaultdict(float)
    for photo in photos:
        photographs[photo.label] += 1 / copies[photo.group]
    typical = float(np.median([count for label, count in photographs.items() if label]))
    photographs[""] = typical
    weights = np.array([1 / copies[photo.group] / max(photographs[photo.label], typical / 2) for photo in photos])
    return np.asarray(weights / weights.mean(), dtype=np.float32)


def _read_rows(file: Path) -> list[Photo]:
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
        if not split or (not label and split != "unlabelled"):
            raise SetupError(f"{file}, line {reader.line_num}: a photo needs a split, and a label unless `unlabelled`.")
        if split not in (*FITTED_SPLITS, "validation", "outside", TWIN) and not split.startswith("test"):
            raise SetupError(
                f"{file}, line {reader.line_num}: unknown split {split!r}. "
                "Use train, validation, unlabelled, outside, twin, or a name that starts with test."
            )
        photos.append(
            Photo(path, "" if split == "unlabelled" else label, row["group"] or str(path), split, row["source"])
        )
    return photos


def _refuse_leaks(photos: list[Photo]) -> None:
    fitted = {photo.group for photo in photos if photo.split in FITTED_SPLITS}
    for photo in photos:
        if photo.group in fitted and photo.split not in (*FITTED_SPLITS, TWIN):
            raise SetupError(f"Group {photo.group} is both trained on and in `{photo.split}`. Give it one split.")


def _carve_validation(photos: list[Photo]) -> list[Photo]:
    """By a hash of the group, so that adding photos does not reshuffle the others."""
    if any(photo.split == "validation" for photo in photos):
        return photos
    groups = {(photo.label, photo.group) for photo in photos if photo.split == "train"}
    sizes = Counter(label for label, _ in groups)
    held_out = {group for _, group in groups if zlib.crc32(group.encode()) % 100 < VALIDATION_SHARE * 100}
    # A class of a few photographs has none to spare.
    held_out -= {group for label, group in groups if sizes[label] * VALIDATION_SHARE < 1}
    return [
        replace(photo, split="validation") if photo.group in held_out and photo.split == "train" else photo
        for photo in photos
    ]
