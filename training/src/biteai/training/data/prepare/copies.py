"""Finds the files that show one photograph: copies, crops and mirror images.

Indexes propose a few likely pairs for each photo, so the time grows about linearly. A pair then has to pass a
test of its own: its keypoints must line up under one affine map, and so must the pixels between them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy.cluster.hierarchy import DisjointSet

from biteai.shared.photos.perceptual_hash import MAX_DISTANCE, bands, distance, perceptual_hashes
from biteai.training.progress import track

SIDE = 256
KEYPOINTS = 200
CANDIDATES = 6
MIN_MATCHES = 5
# Two photos with one agency's watermark match in their keypoints, and in nothing else.
MIN_CORRELATION = 0.5
_INDEX_WIDTH = 32
_NEIGHBOURS = 5

Grey = NDArray[np.uint8]


@dataclass(frozen=True)
class Pose:
    grey: Grey
    points: NDArray[np.float32]
    descriptors: NDArray[np.uint8]

    @classmethod
    def of(cls, grey: Grey) -> Self:
        # Skin is smooth, so far fainter keypoints count than by default.
        keypoints, found = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.004).detectAndCompute(grey, None)
        points = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
        return cls(grey, points, np.array(found if keypoints else [], np.uint8).reshape(-1, 128))


@dataclass(frozen=True)
class Signature:
    hashes: list[int]
    plain: Pose
    mirrored: Pose

    @classmethod
    def of(cls, photo: Image.Image) -> Self:
        scale = SIDE / max(photo.size)
        size = max(8, round(photo.width * scale)), max(8, round(photo.height * scale))
        grey = ImageOps.autocontrast(photo.convert("L").resize(size, Image.Resampling.BICUBIC))
        return cls(perceptual_hashes(photo), Pose.of(np.asarray(grey)), Pose.of(np.asarray(ImageOps.mirror(grey))))


def group_copies(photos: Sequence[Signature], known_groups: Sequence[str]) -> list[int]:
    """For each photo, the position of the first that shows the same photograph, or is known to be in its group."""
    groups = DisjointSet(range(len(photos)))
    first_of_group: dict[str, int] = {}
    for position, group in enumerate(known_groups):
        groups.merge(position, first_of_group.setdefault(group, position) if group else position)
    for first, second in _same_hash(photos):
        groups.merge(first, second)
    for first, pose, second in _candidates(photos):
        if not groups.connected(first, second) and _overlap(pose, photos[second].plain):
            groups.merge(first, second)
    firsts: dict[int, int] = {}
    return [firsts.setdefault(groups[position], position) for position in range(len(photos))]


def _same_hash(photos: Sequence[Signature]) -> Iterator[tuple[int, int]]:
    index: dict[int, dict[int, int]] = defaultdict(dict)
    for position, photo in enumerate(photos):
        near = {item for value in photo.hashes for band in bands(value) for item in index[band].items()}
        yield from ((position, other) for value, other in near if distance(photo.hashes, value) <= MAX_DISTANCE)
        for band in bands(photo.hashes[0]):
            index[band][photo.hashes[0]] = position


def _candidates(photos: Sequence[Signature]) -> Iterator[tuple[int, Pose, int]]:
    """Each keypoint votes for the photos that hold its nearest neighbours."""
    owners = np.repeat(np.arange(len(photos)), [len(photo.plain.points) for photo in photos])
    if len(owners) <= 128:
        return
    sample = np.concatenate([photo.plain.descriptors for photo in photos])[:: 1 + len(owners) // 20_000]
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, -_INDEX_WIDTH:].astype(np.float32)
    cv2.setRNGSeed(0)
    indexed = np.concatenate([photo.plain.descriptors @ axes for photo in photos])
    index = cv2.flann.Index(indexed, {"algorithm": 1, "trees": 2})
    for position, photo in enumerate(track(photos, "Comparing photos")):
        for pose in (photo.plain, photo.mirrored):
            if len(pose.points) >= MIN_MATCHES:
                nearest, _ = index.knnSearch(pose.descriptors @ axes, _NEIGHBOURS, params={"checks": 32})
                votes = Counter(
                    owner for row in owners[np.asarray(nearest, int)].tolist() for owner in set(row) - {position}
                )
                yield from ((position, pose, other) for other, _ in votes.most_common(CANDIDATES))


def _overlap(first: Pose, second: Pose) -> bool:
    if len(second.points) < MIN_MATCHES:
        return False
    pairs = cv2.BFMatcher().knnMatch(first.descriptors.astype(np.float32), second.descriptors.astype(np.float32), 2)
    matched = {best.trainIdx: best.queryIdx for best, next_best in pairs if best.distance < 0.8 * next_best.distance}
    if len(matched) < MIN_MATCHES:
        return False
    sources, targets = first.points[list(matched.values())], second.points[list(matched)]
    affine, inliers = cv2.estimateAffine2D(sources, targets, ransacReprojThreshold=3, maxIters=500)
    if affine is None or len(np.unique(targets[inliers[:, 0] > 0], axis=0)) < MIN_MATCHES:
        return False
    size = second.grey.shape[::-1]
    shared = cv2.warpAffine(np.ones_like(first.grey), affine, size, flags=cv2.INTER_NEAREST) > 0
    if shared.mean() < 0.05:
        return False
    moved = cv2.warpAffine(first.grey, affine, size, borderMode=cv2.BORDER_REPLICATE)
    ours, theirs = _detail(np.asarray(moved))[shared], _detail(second.grey)[shared]
    return bool(ours @ theirs > MIN_CORRELATION * np.linalg.norm(ours) * np.linalg.norm(theirs))


def _detail(grey: Grey) -> NDArray[np.float32]:
    """Without the noise, and without the shading that any two limbs share. Bold print counts no more than skin."""
    pixels = grey.astype(np.float32)
    detail = cv2.GaussianBlur(pixels, (0, 0), 2) - cv2.GaussianBlur(pixels, (0, 0), 10)
    return np.asarray(np.tanh(detail / 4))
