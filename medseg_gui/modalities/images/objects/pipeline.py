"""From an edit to an object's new mask. What an edit needs of a picture is cached here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from medseg_gui.core.agreement import dice
from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.images.display import Look, look_that_shows
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation
from medseg_gui.modalities.images.image import Image, shrunk
from medseg_gui.modalities.images.objects import nested, patches
from medseg_gui.modalities.images.objects.by_regions import RegionPicker, lies_apart
from medseg_gui.modalities.images.objects.carrying import Appearance
from medseg_gui.modalities.images.objects.edits import (
    Boxed,
    Click,
    Drawn,
    Edit,
    deepest_point,
    leaves_room,
    nudged,
)
from medseg_gui.modalities.images.objects.patches import Patch, box_of
from medseg_gui.modalities.images.objects.strokes import LeafSelection, apply_stroke, pixels_under
from medseg_gui.modalities.images.settings import (
    Bounds,
    ClickMark,
    Method,
    Outline,
    Picker,
    Settings,
    Stroke,
    Structure,
)
from medseg_gui.modalities.images.stack import Stack
from medseg_gui.modalities.images.training.model_file import SegmentationModel, load_model
from medseg_gui.networks.catalogue import SAM

if TYPE_CHECKING:
    from medseg_gui.modalities.images.objects.by_network import NetworkPicker
    from medseg_gui.networks.sam import Embedding

_AGREED = 0.96


def picker_of(settings: Settings) -> Picker:
    return settings.picker or ("network" if SAM.is_installed else "regions")


@dataclass(frozen=True)
class ObjectEditor:
    """Edits objects on the slices of one stack, as they are shown."""

    stack: Stack
    settings: Settings
    look: Look

    def regions(self, frame: int, progress: Progress) -> RegionPicker:
        return self._regions(self.stack.shown(frame, self.look), progress)

    def prepare(self, frame: int, view: Bounds | None, progress: Progress) -> None:
        """Do ahead what the first click will need."""
        image = self.stack.shown(frame, self.look)
        self._regions(image, progress)
        if picker_of(self.settings) == "network" and SAM.is_installed:
            _embedding(image, view or (0, 0, *image.shape[::-1]), progress)

    def outlines(self, structure: Structure, progress: Progress) -> tuple[Outline, ...]:
        if not structure.strokes:
            return structure.outlines
        image, on = self.stack.read(0), structure.picked_on
        model = load_model(self.settings.model if on.own_model else None)
        found = segmentation(image, model, on.method, on.megapixels, progress)
        return (_format_1_outline(image, found, structure.strokes, progress),)

    def edited(self, frame: int, before: Outline | None, edit: Edit, progress: Progress) -> Outline | None:
        """None if nothing is left. Partial results are the tree's answer while the network works."""
        image = self.stack.shown(frame, self.look)
        mask = patches.united((Patch.stored_as(before),) if before else (), image.shape)
        state = before or Outline(frame, (0, 0, 0, 0), "")
        if isinstance(edit, Drawn):
            covered = edit.covered(image.shape)
            return _stored(image, mask | covered if edit.inside else mask & ~covered, state, "hand")
        if isinstance(edit, Boxed):
            low, high = np.sort(np.clip([edit.first, edit.opposite], 0, image.shape[::-1]), axis=0)
            if (high - low).min() < 2:
                return before
            edit, middle = Boxed(tuple(low), tuple(high)), tuple((low + high) / 2)
        else:
            middle = edit.point if isinstance(edit, Click) else edit.points[0]
        if not mask.any():
            image = self.stack.shown(frame, look_that_shows(image, self.look, middle))
        if isinstance(edit, Stroke):
            regions = self._regions(image, progress)
            mask = regions.corrected(mask, state.marks, edit, progress)
            return _stored(image, mask, replace(state, grain=regions.grain), "regions")
        if isinstance(edit, Click):
            return self._clicked(image, mask, state, edit, progress)
        if network := self._network(image, progress):
            found, crop = network.boxed(edit)
            return _stored(image, mask | found, replace(state, crop=crop), SAM.title)
        regions = self._regions(image, progress)
        return _stored(
            image, mask | regions.boxed(edit, progress), replace(state, grain=regions.grain), "regions"
        )

    def carried(self, start: Outline, frames: range, progress: Progress) -> Iterator[Outline]:
        """The object on each of these slices in turn, until it ends."""
        image = self.stack.shown(start.frame, self.look)
        before = patches.united((Patch.stored_as(start),), image.shape)
        look = look_that_shows(image, self.look, deepest_point(before))
        appearance = Appearance.of(self.stack.shown(start.frame, look).rgb, before)
        quiet = replace(progress, on_update=None)
        for frame in progress.each(frames, "Carrying"):
            image = self.stack.shown(frame, look)
            regions = self._regions(image, quiet)
            mask, maker = regions.followed(before, quiet), "regions"
            if network := self._network(image, quiet):
                # It tends to fill the last slice's box, and so cannot be trusted where the object shrinks.
                other = network.followed(before)
                if appearance.sharpness(image.rgb, other) > appearance.sharpness(image.rgb, mask):
                    mask, maker = other, SAM.title
            if not appearance.continues(image.rgb, mask, before):
                return
            if outline := _stored(image, mask, Outline(frame, (0, 0, 0, 0), "", grain=regions.grain), maker):
                yield outline
            before = mask

    def _clicked(
        self, image: Image, mask: Array, state: Outline, click: Click, progress: Progress
    ) -> Outline | None:
        at = int(click.point[1]), int(click.point[0])
        state = replace(state, marks=(*state.marks, ClickMark(click.point, click.inside, state.frame)))
        if mask[at] == click.inside:
            return state if state.bits else None
        regions, network = self._regions(image, progress), self._network(image, progress)
        if click.inside and lies_apart(mask, click.point):
            candidates = regions.candidates(click.point)
            found = regions.outlined(candidates, progress, click.steps)
            if network:
                progress.partial(lambda: Patch.around(found))
                better, crop = network.outlined(click, found, candidates.likeliest())
                if better[at]:
                    return _stored(
                        image, mask | _sharper(better, found), replace(state, crop=crop), SAM.title
                    )
            return _stored(image, mask | found, replace(state, grain=regions.grain), "regions")
        if network:
            found, crop = network.corrected(mask, state.marks, state.crop)
            if found[at] == click.inside:
                return _stored(image, nudged(mask, found, click), replace(state, crop=crop), SAM.title)
        # Also where the network has passed the click over: a click must always do something.
        found = regions.corrected(mask, state.marks, Stroke((click.point,), click.inside), progress)
        for mark in state.marks:
            kept = int(mark.point[1]), int(mark.point[0])
            # A right click on the neighbour that came with a thing does not take the thing back.
            if mark.inside and mask[kept] and not found[kept] and leaves_room(mask, click.point, mark.point):
                thing = regions.outlined(regions.candidates(mark.point), progress, without=click.point)
                found = found | (mask & thing)
        return _stored(image, nudged(mask, found, click), replace(state, grain=regions.grain), "regions")

    def _regions(self, image: Image, progress: Progress) -> RegionPicker:
        settings = self.settings
        found = segmentation(
            image, load_model(settings.model), settings.method, settings.megapixels, progress
        )
        return RegionPicker(image, found, *_colours(image, found))

    def _network(self, image: Image, progress: Progress) -> "NetworkPicker | None":
        if picker_of(self.settings) != "network":
            return None
        if not SAM.is_installed:
            raise UserError(f"{SAM.title} is not installed. Install it, or set “Picker” to regions.")
        from medseg_gui.modalities.images.objects.by_network import NetworkPicker  # Slow to import.

        return NetworkPicker(image.shape, lambda crop: _embedding(image, crop, progress), progress)


def _stored(image: Image, mask: Array, state: Outline, maker: str) -> Outline | None:
    patch = Patch.around(mask if image.opaque is None else mask & image.opaque)
    if not patch.mask.any():
        return None
    made_by = tuple(dict.fromkeys((*state.made_by, maker)))
    return replace(state, bounds=patch.bounds, bits=patch.stored(state.frame).bits, made_by=made_by)


def _sharper(by_network: Array, by_regions: Array) -> Array:
    """Where the two all but agree, the tree's border is the one that lies on the very pixels of an edge."""
    return by_regions if dice(by_network, by_regions) > _AGREED else by_network


@stage
def segmentation(
    image: Image, model: SegmentationModel, method: Method, megapixels: float, progress: Progress
) -> Segmentation:
    rgb = shrunk(image.rgb, megapixels * 1e6)
    return Segmentation.of(rgb, model.method(method).segment(rgb, progress), image.shape)


@stage
def _colours(image: Image, found: Segmentation) -> tuple[Array, Array]:
    lab = cv2.cvtColor(found.rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    return lab, nested.leaf_sums(lab, found.coarse)


@stage
def _embedding(image: Image, crop: Bounds, progress: Progress) -> "Embedding":
    from medseg_gui.modalities.images.objects.by_network import SIDE
    from medseg_gui.networks import sam

    return sam.embed(image.rgb[box_of(crop)], SIDE, progress)


@stage
def _format_1_outline(
    image: Image, found: Segmentation, strokes: tuple[Stroke, ...], progress: Progress
) -> Outline:
    tree, shape = found.coarse, found.coarse.leaves.shape
    selection = LeafSelection.empty(tree)
    for each in strokes:
        pixels = pixels_under(np.array(each.points) * np.divide(shape, image.shape)[::-1], shape)
        count = None if each.threshold is None else tree.count_at(each.threshold)
        selection = apply_stroke(tree, selection, pixels, each.inside, count)
    rough = Patch.around(selection.inside.take(tree.leaves))
    patch = patches.enlarged(rough, found.rgb, image.rgb, image.opaque, progress)
    return replace(patch.stored(0), grain=image.shape[0] / shape[0], made_by=("regions",))
