"""The user's objects as masks of the picture's full size, and their agreement with the user's own."""

import base64
import zlib
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from medseg_gui.core.agreement import Agreement, compare
from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Line
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import outline
from medseg_gui.modalities.images.hierarchy.enlarging import Box, enlarge
from medseg_gui.modalities.images.image import shrunk
from medseg_gui.modalities.images.settings import Bounds, Outline

_OUTLINE_PIXELS = 1e6  # A larger mask is outlined at this size, which no screen exceeds.


@dataclass(frozen=True, eq=False)
class Patch:
    """A mask, kept only within a box around it."""

    box: Box
    mask: Array

    @classmethod
    def around(cls, mask: Array) -> "Patch":
        box = _box_around(mask)
        return cls(box, mask[box].copy())

    @classmethod
    def stored_as(cls, stored: Outline) -> "Patch":
        left, top, right, bottom = stored.bounds
        packed = np.frombuffer(zlib.decompress(base64.b64decode(stored.bits)), np.uint8)
        mask = np.unpackbits(packed, count=(right - left) * (bottom - top)).view(bool)
        return cls(box_of(stored.bounds), mask.reshape(bottom - top, right - left))

    def stored(self, frame: int) -> Outline:
        return Outline(
            frame, self.bounds, base64.b64encode(zlib.compress(np.packbits(self.mask).data)).decode()
        )

    @property
    def bounds(self) -> Bounds:
        rows, columns = self.box
        return int(columns.start), int(rows.start), int(columns.stop), int(rows.stop)

    @property
    def corners(self) -> Array:
        return np.reshape(self.bounds, (2, 2))

    @cached_property
    def edge(self) -> tuple[Array, Array]:
        small = shrunk(self.mask.view(np.uint8), _OUTLINE_PIXELS, cv2.INTER_NEAREST_EXACT)
        (x, y), (down, across) = outline(small), np.divide(self.mask.shape, small.shape)
        return self.box[1].start + x * across, self.box[0].start + y * down

    def line(self, colour: str, label: str = "") -> Line:
        return Line(*self.edge, colour, label, 2)


def box_of(bounds: Bounds) -> Box:
    return slice(bounds[1], bounds[3]), slice(bounds[0], bounds[2])


def joined_line(patches: tuple[Patch, ...], colour: str, label: str = "") -> Line:
    x, y = (np.concatenate([[], *(each.edge[axis] for each in patches)]) for axis in (0, 1))
    return Line(x, y, colour, label, 1)


def united(patches: tuple[Patch, ...], shape: tuple[int, int]) -> Array:
    mask = np.zeros(shape, bool)
    for patch in patches:
        covered = mask[patch.box]  # Smaller than the patch only if the file has been replaced.
        covered |= patch.mask[: covered.shape[0], : covered.shape[1]]
    return mask


def enlarged(rough: Patch, small: Array, full: Array, opaque: Array | None, progress: Progress) -> Patch:
    """A patch of the `small` picture, with its border on the edges of the `full` one. Both are RGB."""
    rows, columns = (
        slice(max(0, (span.start - 1) * many // few), min(many, (span.stop + 1) * many // few + 1))
        for span, few, many in zip(rough.box, small.shape[:2], full.shape[:2], strict=True)
    )
    labels = united((rough,), small.shape[:2]).view(np.uint8)
    mask = enlarge(labels, small, full, progress, (rows, columns))
    if small.shape != full.shape:
        mask = cv2.medianBlur(mask, 3)  # Noise sways the votes of single pixels.
    return Patch((rows, columns), (mask > 0) & (True if opaque is None else opaque[rows, columns]))


def resized(mask: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(cv2.resize(mask.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0)


def agreement_of(patches: tuple[Patch, ...], reference: Patch, shape: tuple[int, int]) -> Agreement:
    ours, theirs = united(patches, shape), united((reference,), shape)
    box = _box_around(ours | theirs)
    return compare(ours[box], theirs[box])


def _box_around(mask: Array) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(top, top + max(height, 1)), slice(left, left + max(width, 1))
