"""Lists the files of zips and folders, with the class, pattern and split that their folders' names give."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from biteai.shared.errors import SetupError
from biteai.shared.photos.limits import MAX_BYTES
from biteai.training.data.dataset import Photo, class_id, read_rows

_SPLIT_OF_FOLDER = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("skin_of_color_testing", "test_skin", "test_dark"), "test_dark"),
    **dict.fromkeys(("unlabelled", "unlabeled"), "unlabelled"),
    **{name: name for name in ("outside", "test_extra")},
}
_PATTERN_PREFIX = "pattern_"
_CLUTTER = re.compile(r"\..*|__macosx|thumbs\.db|desktop\.ini", re.IGNORECASE)


def list_files(sources: Sequence[Path], out: Path, skipped: list[str]) -> list[Photo]:
    """Zips are unpacked under `out`. What cannot be used is named in `skipped`."""
    photos: dict[Path, Photo] = {}
    for source in (source.expanduser().resolve() for source in sources):
        if not source.exists():
            raise SetupError(f"There is no file or folder {source}.")
        if source.is_file() and source.suffix.lower() == ".csv":
            photos |= {photo.path.resolve(): replace(photo, path=photo.path.resolve()) for photo in read_rows(source)}
            continue
        root = source if source.is_dir() else _unpack(source, out, skipped)
        name = source.name if source.is_dir() else source.stem
        # An earlier run's output may lie inside the folder.
        files = [path for path in _walk(root) if not (source.is_dir() and path.is_relative_to(out))]
        flat = all(path.parent == root for path in files)
        for path in files:
            folders = [class_id(folder) for folder in (name, *path.parent.relative_to(root).parts)]
            votes = [
                folder.removeprefix(_PATTERN_PREFIX) for folder in folders[1:] if folder.startswith(_PATTERN_PREFIX)
            ]
            others = [folders[0], *(folder for folder in folders[1:] if not folder.startswith(_PATTERN_PREFIX))]
            label, split = _read_folders(others, flat)
            if label or votes or split == "unlabelled":
                photos[path] = Photo(path, label, "", split, name, tuple(votes[-1:]))
            else:
                skipped.append(f"{path}: it is not in a class folder.")
    return list(photos.values())


def _read_folders(names: list[str], flat: bool) -> tuple[str, str]:
    """The class is the folder below the split's, or without a split the folder that holds the file."""
    for depth, name in reversed(list(enumerate(names))):
        if split := _SPLIT_OF_FOLDER.get(name):
            return "" if split == "unlabelled" else "".join(names[depth + 1 : depth + 2]), split
    return names[-1] if flat or len(names) > 1 else "", "train"


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _CLUTTER.fullmatch(path.name):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in above:
            yield from _walk(path, (*above, folder.resolve()))


def _unpack(source: Path, out: Path, skipped: list[str]) -> Path:
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, OSError) as error:
        raise SetupError(f"{source} is neither a folder nor a whole zip file ({error}).") from error
    with archive:
        contents = repr([(member.filename, member.CRC) for member in archive.infolist()])
        root = out / "unpacked" / hashlib.sha256(contents.encode()).hexdigest()[:8]
        root.mkdir(parents=True, exist_ok=True)
        for member in archive.infolist():
            # Some Windows programs write backslashes.
            member.filename = member.filename.replace("\\", "/")
            if member.file_size > MAX_BYTES:
                skipped.append(f"{source}/{member.filename}: it is larger than {MAX_BYTES // 2**20} MB.")
                continue
            try:
                archive.extract(member, root)
            except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
                skipped.append(f"{source}/{member.filename}: {error}.")
    return root
