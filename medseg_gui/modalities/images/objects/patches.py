"""The user's objects as masks of the picture's full size, and their agreement with the user's own."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.agreement import Agreement, compare
from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Line
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import outline
from medseg_gui.modalities.images.hierarchy.enlarging import Box, enlarge
from medseg_gui.modalities.images.image import shrunk

_OUTLINE_PIXELS = 1e6  # A larger mask is outlined at this size, which no screen exceeds.


@dataclass(frozen=True, eq=False)
class Patch:
    """A mask, kept only within a box around it."""

    box: Box
    mask: Array
    edge: tuple[Array, Array]

    @classmethod
    def of(cls, box: Box, mask: Array, scale: tuple[float, float] = (1, 1)) -> "Patch":
        small = shrunk(mask.view(np.uint8), _OUTLINE_PIXELS, cv2.INTER_NEAREST_EXACT)
        x, y = outline(small)
        x, y = box[1].start + x * mask.shape[1] / small.shape[1], box[0].start + y * len(mask) / len(small)
        return cls(box, mask, (x * scale[0], y * scale[1]))

    @classmethod
    def around(cls, mask: Array, shape: tuple[int, int]) -> "Patch":
        """Of a whole mask, whose outline is drawn over a picture of this shape."""
        box = _box_around(mask)
        return cls.of(box, mask[box].copy(), (shape[1] / mask.shape[1], shape[0] / mask.shape[0]))

    def line(self, colour: str, label: str = "") -> Line:
        return Line(*self.edge, colour, label, 2)


def united(patches: tuple[Patch, ...], shape: tuple[int, int]) -> Array:
    mask = np.zeros(shape, bool)
    for patch in patches:
        mask[patch.box] |= patch.mask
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
    return Patch.of((rows, columns), (mask > 0) & (True if opaque is None else opaque[rows, columns]))


def resized(mask: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(cv2.resize(mask.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0)


def agreement_of(patches: tuple[Patch, ...], reference: Patch, shape: tuple[int, int]) -> Agreement:
    ours, theirs = united(patches, shape), united((reference,), shape)
    box = _box_around(ours | theirs)
    return compare(ours[box], theirs[box])


def _box_around(mask: Array) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(top, top + max(height, 1)), slice(left, left + max(width, 1))
