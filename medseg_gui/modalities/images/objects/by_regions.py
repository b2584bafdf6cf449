"""Picking without a network. Masks come and go at full size; what changes is found at the working size."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Point, box_corners, rasterise
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.objects import nested, patches
from medseg_gui.modalities.images.objects.candidates import Candidates, stepped
from medseg_gui.modalities.images.objects.edits import Boxed, deepest_point, rim_from
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.objects.strokes import LeafSelection, apply_stroke, pixels_under
from medseg_gui.modalities.images.settings import ClickMark, Stroke
from medseg_gui.numerics.masks import fill_holes

_APART = 1.0  # A click further from the object than this many of its radii means another structure.
_PINHOLE = 0.02  # Holes below this share of the object are hairs, glints or noise.


@dataclass(frozen=True, eq=False)
class RegionPicker:
    image: Image
    found: Segmentation
    lab: Array
    """The picture at the working size, in CIELAB."""
    sums: Array

    @property
    def grain(self) -> float:
        return self.image.shape[0] / len(self.found.rgb)

    def outlined(
        self, found: Candidates, progress: Progress, steps: int = 0, without: Point | None = None
    ) -> Array:
        """The structure among a click's candidates, which may not reach another point."""
        merits = found.merits(found.avoiding(self._small(without)) if without else True)
        return self._full(_without_pinholes(found.mask(stepped(found.areas, merits, steps))), progress)

    def candidates(self, point: Point) -> Candidates:
        return Candidates.at(self._small(point), self.found.coarse, self.sums, self.lab)

    def boxed(self, box: Boxed, progress: Progress) -> Array:
        """The region that best fills the oval in a box, cut off at the box."""
        tree = self.found.coarse
        (left, top), (right, bottom) = self._small(box.first), self._small(box.opposite)
        y, x = np.ogrid[: tree.leaves.shape[0], : tree.leaves.shape[1]]
        oval = np.hypot(
            (2 * x + 1 - left - right) / (right - left), (2 * y + 1 - top - bottom) / (bottom - top)
        )
        within = rasterise(box_corners(box.first, box.opposite), self.image.shape)
        return np.asarray(self._most_like(oval < 1, progress) & within)

    def followed(self, before: Array, progress: Progress) -> Array:
        """What a mask from the neighbouring slice has become."""
        return self._most_like(patches.resized(before, self.found.coarse.leaves.shape), progress)

    def corrected(
        self, mask: Array, marks: tuple[ClickMark, ...], stroke: Stroke, progress: Progress
    ) -> Array:
        tree = self.found.coarse
        small = patches.resized(mask, tree.leaves.shape)
        inside = 2 * np.bincount(tree.leaves[small], minlength=len(tree)) > tree.areas
        marked = np.zeros(len(tree), np.int8)
        for mark in marks:
            x, y = self._small(mark.point)
            marked[tree.leaves[int(y), int(x)]] = 1 if mark.inside else -1
        pixels = pixels_under(np.array([self._small(point) for point in stroke.points]), small.shape)
        inside[tree.leaves[pixels][small[pixels] != stroke.inside]] = not stroke.inside
        count = None if stroke.threshold is None else tree.count_at(stroke.threshold)
        after = apply_stroke(tree, LeafSelection(inside, marked), pixels, stroke.inside, count).inside
        # A margin takes in the sliver between a leaf and a mask that was drawn or enlarged otherwise.
        changed = (after != inside).take(tree.leaves).view(np.uint8)
        near = patches.resized(cv2.dilate(changed, np.ones((5, 5), np.uint8)), self.image.shape)
        wanted = self._full(after.take(tree.leaves), progress)
        return np.asarray(mask | (near & wanted) if stroke.inside else mask & (wanted | ~near))

    def _most_like(self, wanted: Array, progress: Progress) -> Array:
        tree = self.found.coarse
        leaves = nested.best_overlap(tree, wanted, deepest_point(wanted))
        return self._full(_without_pinholes(leaves.take(tree.leaves)), progress)

    def _small(self, point: Point) -> Point:
        down, across = np.divide(self.found.rgb.shape[:2], self.image.shape).tolist()
        return point[0] * across, point[1] * down

    def _full(self, small: Array, progress: Progress) -> Array:
        patch = patches.enlarged(Patch.around(small), self.found.rgb, self.image.rgb, None, progress)
        return patches.united((patch,), self.image.shape)


def lies_apart(mask: Array, point: Point) -> bool:
    """Whether a click means a structure of its own, and is no correction of this mask."""
    radius = np.sqrt(np.count_nonzero(mask) / np.pi)
    return not radius or bool(rim_from(mask, point)[1].min() > _APART * radius)


def _without_pinholes(mask: Array) -> Array:
    _, holes, sizes, _ = cv2.connectedComponentsWithStats((fill_holes(mask) & ~mask).view(np.uint8))
    is_small = sizes[:, cv2.CC_STAT_AREA] < _PINHOLE * np.count_nonzero(mask)
    is_small[0] = False
    return np.asarray(mask | is_small[holes])
