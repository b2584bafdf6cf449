"""The user's objects as masks of the picture's full size, and their agreement with the user's own."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.agreement import Agreement, compare
from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Line
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, outline, painted
from medseg_gui.core.stages import stage
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.images.hierarchy.enlarging import Box, enlarge
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation
from medseg_gui.modalities.images.image import Image, Spacing, shrunk
from medseg_gui.modalities.images.measures import Measures, measure
from medseg_gui.modalities.images.objects.picking import Selection, apply_stroke, pixels_under
from medseg_gui.modalities.images.settings import Stroke

_OUTLINE_PIXELS = 1e6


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

    def line(self, colour: str, label: str = "") -> Line:
        return Line(*self.edge, colour, label, 2)


def united(patches: tuple[Patch, ...], shape: tuple[int, int]) -> Array:
    mask = np.zeros(shape, bool)
    for patch in patches:
        mask[patch.box] |= patch.mask
    return mask


@stage
def rough_patch(image: Image, found: Segmentation, strokes: tuple[Stroke, ...]) -> Patch:
    """At the working size, to show while the full-size mask is made."""
    for count in range(len(strokes) + 1):  # In order, so that each finds the one before it in the cache.
        selection = _selection(image, found, strokes[:count])
    return _rough(image, found, selection.inside.take(found.coarse.leaves))


@stage
def patch_inside(image: Image, found: Segmentation, count: int, reference: Patch) -> Patch:
    """At the working size: the regions that lie mostly inside the user's own mask."""
    labels = found.tree.cut(count).take(found.tree.leaves)
    covered = at_working_size(image, found, (reference,))
    inside = 2 * np.bincount(labels[covered], minlength=count) > np.bincount(labels.ravel())
    return _rough(image, found, inside[labels])


@stage
def full_patch(image: Image, found: Segmentation, rough: Patch, progress: Progress) -> Patch:
    rows, columns = (
        slice(max(0, (span.start - 1) * full // small), min(full, (span.stop + 1) * full // small + 1))
        for span, small, full in zip(rough.box, found.tree.leaves.shape, image.shape, strict=True)
    )
    labels = united((rough,), found.tree.leaves.shape).view(np.uint8)
    mask = enlarge(labels, found.rgb, image.rgb, progress, (rows, columns))
    if labels.shape != image.shape:
        mask = cv2.medianBlur(mask, 3)  # Noise sways the votes of single pixels.
    return Patch.of(
        (rows, columns), (mask > 0) & (True if image.opaque is None else image.opaque[rows, columns])
    )


@stage
def at_working_size(image: Image, found: Segmentation, patches: tuple[Patch, ...]) -> Array:
    mask, size = united(patches, image.shape).view(np.uint8), found.tree.leaves.shape[::-1]
    return np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT) > 0)


@stage
def measures_of(image: Image, found: Segmentation, patch: Patch, spacing: Spacing) -> Measures:
    return measure(patch.mask, image.values[patch.box], spacing, image.shape[0] / len(found.rgb))


@stage
def pixels_in(image: Image, patches: tuple[Patch, ...]) -> int:
    return int(np.count_nonzero(patches[0].mask if len(patches) == 1 else united(patches, image.shape)))


@stage
def reference_patch(image: Image, regions: tuple[Region, ...], file: Path | None) -> Patch:
    """The drawn outlines and the mask file together."""
    mask = painted(regions, "reference", image.shape)[0]
    if file:
        mask |= read_mask(file, image.shape)[0]
    box = _box_around(mask)
    return Patch.of(box, mask[box].copy())


@stage
def agreement_of(image: Image, patches: tuple[Patch, ...], reference: Patch) -> Agreement:
    ours, theirs = united(patches, image.shape), united((reference,), image.shape)
    box = _box_around(ours | theirs)
    return compare(ours[box], theirs[box])


@stage
def _selection(image: Image, found: Segmentation, strokes: tuple[Stroke, ...]) -> Selection:
    tree = found.coarse
    if not strokes:
        return Selection.empty(tree)
    last, shape = strokes[-1], tree.leaves.shape
    pixels = pixels_under(np.array(last.points) * np.divide(shape, image.shape)[::-1], shape)
    count = None if last.threshold is None else tree.count_at(last.threshold)
    return apply_stroke(tree, _selection(image, found, strokes[:-1]), pixels, last.inside, count)


def _rough(image: Image, found: Segmentation, mask: Array) -> Patch:
    box = _box_around(mask)
    return Patch.of(box, mask[box].copy(), (image.shape[1] / mask.shape[1], image.shape[0] / mask.shape[0]))


def _box_around(mask: Array) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(top, top + max(height, 1)), slice(left, left + max(width, 1))
