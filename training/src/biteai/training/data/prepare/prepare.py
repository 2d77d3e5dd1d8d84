"""Writes `photos.csv`, and `findings.json` with the leaks and the conflicting labels."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from biteai.shared.commands import printable
from biteai.shared.errors import SetupError
from biteai.training.data.dataset import FITTED_SPLITS, Photo, write_rows
from biteai.training.data.prepare.balancing import balance
from biteai.training.data.prepare.copies import Signature, group_copies
from biteai.training.data.prepare.sources import list_files
from biteai.training.data.prepare.splits import POOLED_SHARE, VALIDATION_SHARE, hold_out, set_twins_aside, ungroup
from biteai.training.progress import say, track
from biteai.training.protocols import BALANCED_SIZE, SPLIT_SEED, Protocol

_CSV, _FINDINGS = "photos.csv", "findings.json"


class Findings(BaseModel):
    files: int
    photographs: int
    skipped: list[str]
    # Each held-out file that training files repeat, with those files.
    leaks: dict[str, list[str]]
    # The files of each photograph that is filed under several classes.
    conflicts: list[list[str]]


@dataclass(frozen=True)
class Survey:
    """The readable files of some sources, as they were filed, grouped by photograph."""

    photos: list[Photo]
    findings: Findings

    @classmethod
    def of(cls, sources: Sequence[Path], out: Path) -> Self:
        if (out / _CSV).exists() and not (out / _FINDINGS).exists():
            raise SetupError(f"{out / _CSV} was not written by `prepare`, and would be replaced. Choose another --out.")
        skipped: list[str] = []
        files = list_files(sources, out.resolve(), skipped)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            read = list(zip(files, track(pool.map(_read, files), "Reading photos", len(files)), strict=True))
        skipped += [result for _, result in read if isinstance(result, str)]
        for reason in skipped:
            say(f"Skipped {printable(reason)}")
        usable = [(photo, result) for photo, result in read if isinstance(result, Signature)]
        if not usable:
            raise SetupError("Found no photos. Give a zip or a folder that holds a folder of photos for each class.")
        groups = group_copies([signature for _, signature in usable], [photo.group for photo, _ in usable])
        photos = [
            replace(photo, group=f"g{usable[first][0].digest[:10]}")
            for (photo, _), first in zip(usable, groups, strict=True)
        ]
        findings = _find(photos, skipped)
        say(
            f"{findings.files} files show {findings.photographs} photographs. {len(findings.leaks)} held-out files "
            f"repeat a training photo, and {sum(map(len, findings.conflicts))} files have conflicting labels."
        )
        return cls(photos, findings)

    def write(self, out: Path, protocol: Protocol, per_class: int = BALANCED_SIZE, seed: int = SPLIT_SEED) -> Path:
        out = out.resolve()
        out.mkdir(parents=True, exist_ok=True)
        (out / _FINDINGS).write_text(self.findings.model_dump_json(indent=2), encoding="utf-8")
        photos = self._arrange(protocol, per_class, out / "augmented", seed)
        write_rows(photos, out / _CSV)
        for column in ("split", "label", "pattern"):
            counts = Counter(getattr(photo, column) for photo in photos)
            if line := ", ".join(f"{count} {name}" for name, count in sorted(counts.items()) if name):
                say(line)
        return out / _CSV

    def _arrange(self, protocol: Protocol, per_class: int, folder: Path, seed: int) -> list[Photo]:
        if protocol == "augment-then-split":
            pool = [photo for photo in self.photos if photo.split == "train"]
            pool = hold_out(ungroup(pool + balance(pool, per_class, folder, seed)), "test", POOLED_SHARE, seed)
            pool = hold_out(pool, "validation", POOLED_SHARE, seed, also="test")
            return pool + [replace(photo, split="test_folder") for photo in self.photos if photo.split == "test"]
        photos = set_twins_aside(self.photos) if protocol == "leak-free" else ungroup(self.photos)
        if not any(photo.split == "validation" for photo in photos):
            photos = hold_out(photos, "validation", VALIDATION_SHARE, seed)
        return photos + balance(photos, per_class, folder, seed)


def _read(photo: Photo) -> Signature | str:
    try:
        return Signature.of(photo.load())
    except SetupError as error:
        return error.detail


def _find(photos: list[Photo], skipped: list[str]) -> Findings:
    groups = defaultdict(list)
    for photo in photos:
        groups[photo.group].append(photo)
    fitted = {name: [str(p.path) for p in group if p.split in FITTED_SPLITS] for name, group in groups.items()}
    return Findings(
        files=len(photos),
        photographs=len(groups),
        skipped=skipped,
        leaks={str(p.path): fitted[p.group] for p in photos if p.split not in FITTED_SPLITS and fitted[p.group]},
        conflicts=[
            [str(p.path) for p in group] for group in groups.values() if len({p.label for p in group} - {""}) > 1
        ],
    )
