"""Picking by Segment Anything: a glance at the view, then a closer look at what it found there."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Point, as_points
from medseg_gui.modalities.images.objects.candidates import stepped
from medseg_gui.modalities.images.objects.edits import Boxed, Click, deepest_point, piece_at
from medseg_gui.modalities.images.objects.patches import Patch, box_of
from medseg_gui.modalities.images.settings import Bounds, ClickMark
from medseg_gui.networks import sam
from medseg_gui.numerics.masks import fill_holes

SIDE = 512
"""Two looks at this size cost a quarter of one at the 1,024 px that the network was trained on."""
_GRID = SIDE // 4
_CONTEXT = 4  # A closer look is this many times as wide as the object…
_LEAST_CROP, _WORTH_A_LOOK = 64, 0.6  # …at least this many pixels, and under this share of the first.
_SURE = 8  # The log odds that stand for a mask that is already there.
_REGIONS_VOTE = 0.5  # For each of the network's masks, which votes with its own rating. Tuned.


@dataclass(frozen=True, eq=False)
class _Candidate:
    crop: Bounds
    log_odds: Array
    quality: float

    def bounds_with(self, places: Array) -> Bounds:
        """The part of its crop that holds its mask and these places, to spare work on a large picture."""
        own, cells = np.reshape(self.crop, (2, 2)), Patch.around(self.log_odds > 0).corners + np.c_[[-1, 1]]
        corners = np.vstack([own[0] + cells * (own[1] - own[0]) / _GRID, places])
        ends = np.clip([np.floor(corners.min(axis=0)), np.floor(corners.max(axis=0)) + 1], *own)
        left, top, right, bottom = ends.astype(int).ravel().tolist()
        return left, top, right, bottom

    def over(self, crop: Bounds, size: tuple[int, int]) -> Array:
        """As a mask of another crop, with this width and height."""
        own, other = np.reshape(self.crop, (2, 2)), np.reshape(crop, (2, 2))
        cell, step = (own[1] - own[0]) / self.log_odds.shape[::-1], (other[1] - other[0]) / size
        placing = np.c_[np.diag(step / cell), (other[0] + step / 2 - own[0]) / cell - 0.5]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(self.log_odds, placing, size, None, flags, cv2.BORDER_REPLICATE) > 0)


@dataclass(frozen=True, eq=False)
class NetworkPicker:
    """Masks are of the whole picture. An edit also gives the crop that its mask was found in."""

    shape: tuple[int, int]
    embedding: Callable[[Bounds], sam.Embedding]
    progress: Progress

    def outlined(
        self, click: Click, by_regions: Array, likeliest: list[tuple[Array, float]]
    ) -> tuple[Array, Bounds]:
        """The reading of a click that the others agree with most.

        `by_regions` is the answer without the network. The `likeliest` such answers, at any size and with
        their chances, vote too.
        """
        marks, crop = (ClickMark(click.point),), click.view or self._whole
        voters = [_Candidate(self._whole, mask - np.float32(0.5), chance) for mask, chance in likeliest]
        candidates = self._propose(crop, marks)
        best = candidates[int(_support(candidates, voters, crop).argmax())]
        if (closer := self._around(self._mask(best, click.point), click.point, crop)) != crop:
            candidates, crop = candidates + self._propose(closer, marks), closer
        if by_regions.any():
            boxed = self._propose(crop, marks, Boxed(*as_points(Patch.around(by_regions).corners)))[0]
            candidates.append(replace(boxed, quality=0))  # It only repeats the voters.
        areas = np.array([np.mean(each.log_odds > 0) * np.prod(_size(each.crop)) for each in candidates])
        best = candidates[stepped(areas, _support(candidates, voters, crop), click.steps)]
        return self._mask(best, click.point), crop

    def boxed(self, box: Boxed) -> tuple[Array, Bounds]:
        crop = self._crop(np.array([box.first, box.opposite]), self._whole)
        return self._mask(self._propose(crop, (), box)[0]), crop

    def followed(self, before: Array) -> Array:
        patch = Patch.around(before)
        margin = np.ptp(patch.corners, axis=0) * 0.05 + 1
        box = Boxed(tuple(patch.corners[0] - margin), tuple(patch.corners[1] + margin))
        point, crop = deepest_point(before), self._crop(patch.corners, self._whole)
        return self._mask(self._propose(crop, (ClickMark(point),), box)[0], point)

    def corrected(
        self, mask: Array, marks: tuple[ClickMark, ...], crop: Bounds | None
    ) -> tuple[Array, Bounds]:
        """Only the piece that the last mark lies in changes, so that earlier work stays."""
        last, places = marks[-1], np.vstack([Patch.around(mask).corners, marks[-1].point])
        if not crop or (places < crop[:2]).any() or (places > crop[2:]).any():
            crop = self._crop(places, self._whole)
        if not any(each.inside for each in marks):
            marks = (ClickMark(deepest_point(mask)), *marks)
        share = cv2.resize(
            255 * mask[box_of(crop)].view(np.uint8), (_GRID, _GRID), interpolation=cv2.INTER_AREA
        )
        refined = self._propose(crop, marks, earlier=_SURE * (share / 127.5 - 1))[0]
        near = refined.bounds_with(places)
        box, found = box_of(near), refined.over(near, _size(near))
        differing = found & ~mask[box] if last.inside else mask[box] & ~found
        mask = mask.copy()
        mask[box] ^= piece_at(differing, (last.point[0] - near[0], last.point[1] - near[1]))
        return mask, crop

    @property
    def _whole(self) -> Bounds:
        return 0, 0, self.shape[1], self.shape[0]

    def _propose(
        self,
        crop: Bounds,
        marks: tuple[ClickMark, ...],
        box: Boxed | None = None,
        earlier: Array | None = None,
    ) -> list[_Candidate]:
        def within(point: Point) -> Point:
            return point[0] - crop[0], point[1] - crop[1]

        seen = [
            each
            for each in marks
            if crop[0] <= each.point[0] <= crop[2] and crop[1] <= each.point[1] <= crop[3]
        ]
        inside, outside = (
            [within(each.point) for each in seen if each.inside == side] for side in (True, False)
        )
        prompt = sam.Prompt(inside, outside, (within(box.first), within(box.opposite)) if box else None)
        found = sam.propose(self.embedding(crop), prompt, self.progress, earlier)
        return [
            _Candidate(crop, odds, float(q)) for odds, q in zip(found.log_odds, found.quality, strict=True)
        ]

    def _mask(self, candidate: _Candidate, point: Point | None = None) -> Array:
        """Without the specks and pinholes that the network leaves."""
        crop, mask = candidate.bounds_with(np.reshape(point or (), (-1, 2))), np.zeros(self.shape, bool)
        found = candidate.over(crop, _size(crop))
        _, pieces, sizes, _ = cv2.connectedComponentsWithStats(found.view(np.uint8))
        if len(sizes) > 1:
            clicked = pieces[int(point[1]) - crop[1], int(point[0]) - crop[0]] if point else 0
            mask[box_of(crop)] = fill_holes(pieces == (clicked or 1 + sizes[1:, cv2.CC_STAT_AREA].argmax()))
        return mask

    def _around(self, mask: Array, point: Point, otherwise: Bounds) -> Bounds:
        return self._crop(np.vstack([Patch.around(mask).corners if mask.any() else point, point]), otherwise)

    def _crop(self, places: Array, otherwise: Bounds) -> Bounds:
        side = max(_CONTEXT * np.ptp(places, axis=0).max(), _LEAST_CROP)
        if side > _WORTH_A_LOOK * max(_size(otherwise)):
            return otherwise
        size = np.minimum(int(side), self.shape[::-1])
        middle = (places.min(axis=0) + places.max(axis=0)) / 2
        left, top = np.clip(middle - size / 2, 0, self.shape[::-1] - size).astype(int).tolist()
        return left, top, left + int(size[0]), top + int(size[1])


def _support(candidates: list[_Candidate], voters: list[_Candidate], crop: Bounds) -> Array:
    masks = [each.over(crop, (2 * _GRID, 2 * _GRID)) for each in (*candidates, *voters)]
    flat = np.reshape(masks, (len(masks), -1)).astype(np.float32)
    shared = flat @ flat.T
    dice = 2 * shared / (np.add.outer(shared.diagonal(), shared.diagonal()) + 1)
    ratings, chances = (np.array([each.quality for each in group]) for group in (candidates, voters))
    votes = np.r_[ratings, _REGIONS_VOTE * np.count_nonzero(ratings) * chances / chances.sum()]
    return np.asarray(dice @ votes)[: len(candidates)]


def _size(crop: Bounds) -> tuple[int, int]:
    return crop[2] - crop[0], crop[3] - crop[1]
