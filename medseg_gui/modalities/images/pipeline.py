"""From a picture and what the user did to regions, objects and measures."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from medseg_gui.core.agreement import Agreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, painted
from medseg_gui.core.stages import stage
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation
from medseg_gui.modalities.images.image import Image, Spacing, shrunk
from medseg_gui.modalities.images.measures import Measures, measure
from medseg_gui.modalities.images.objects import patches
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.objects.picking import LeafSelection, apply_stroke, pixels_under
from medseg_gui.modalities.images.settings import Annotations, Method, ScaleLine, Settings, Stroke
from medseg_gui.modalities.images.training.model_file import SegmentationModel, load_model


@dataclass(frozen=True, eq=False)
class Picked:
    name: str
    rough: Patch
    """At the working size."""
    patch: Patch
    """At full size. In a partial result it is the rough one, which is only fit to draw."""
    measures: Measures | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    agreement: Agreement
    ours: Array
    theirs: Array
    """Both masks are at the working size, for drawing."""
    reference: Patch
    of_objects: bool
    """If not, the regions inside the user's mask stand in for the objects that were not picked."""


@dataclass(frozen=True, eq=False)
class Result:
    image: Image
    found: Segmentation
    threshold: float
    spacing: Spacing | None
    scale_source: str
    objects: tuple[Picked, ...]
    object_pixels: int | None = None
    comparison: Comparison | None = None

    @property
    def regions(self) -> int:
        return self.found.tree.count_at(self.threshold)

    @property
    def unit(self) -> str:
        return "mm" if self.spacing else "px"


def analyse(image: Image, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    model = load_model(settings.model)
    found = _segmentation(image, model, settings.method, settings.megapixels, progress.part(0, 0.8))
    threshold = model.method(settings.method).threshold if settings.threshold is None else settings.threshold
    spacing, source = _spacing(image, settings.pixel_size, annotations.scale)
    rough = [_rough_patch(image, found, each.strokes) for each in annotations.objects]
    picked = [Picked(each.name, patch, patch) for each, patch in zip(annotations.objects, rough, strict=True)]
    result = Result(image, found, threshold, spacing, source, tuple(picked))
    if found.rgb.shape != image.rgb.shape:
        progress.partial(lambda: result)
    progress = progress.part(0.8, 1)
    for index, each in enumerate(picked):
        patch = _full_patch(image, found, each.rough, progress)
        picked[index] = replace(each, patch=patch, measures=_measures(image, found, patch, spacing or (1, 1)))
    pixels = _pixels_in(image, tuple(each.patch for each in picked)) if picked else 0
    measured = replace(result, objects=tuple(picked), object_pixels=pixels)
    progress.check()
    if not (annotations.regions or settings.reference):
        return measured
    reference = _reference(image, annotations.regions, settings.reference)
    return replace(measured, comparison=_compare(measured, reference, progress))


def _compare(result: Result, reference: Patch, progress: Progress) -> Comparison:
    image, found = result.image, result.found
    parts = tuple(each.patch for each in result.objects)
    if not result.object_pixels:
        inside = _regions_inside(image, found, result.regions, reference)
        parts = (_full_patch(image, found, inside, progress),)
    ours, theirs = (_at_working_size(image, found, each) for each in (parts, (reference,)))
    agreement = _agreement(image, parts, reference)
    return Comparison(agreement, ours, theirs, reference, bool(result.object_pixels))


def _spacing(image: Image, micrometres: float | None, line: ScaleLine | None) -> tuple[Spacing | None, str]:
    """The user's word outranks the file's, but pixels keep the file's proportions."""
    height = image.spacing[1] / image.spacing[0] if image.spacing else 1
    if micrometres:
        return (micrometres / 1000, micrometres / 1000 * height), "typed"
    if line and line.millimetres:
        width = line.millimetres / math.hypot(
            line.end[0] - line.start[0], (line.end[1] - line.start[1]) * height
        )
        return (width, width * height), "scale line"
    return image.spacing, "file" if image.spacing else "none"


@stage
def _segmentation(
    image: Image, model: SegmentationModel, method: Method, megapixels: float, progress: Progress
) -> Segmentation:
    rgb = shrunk(image.rgb, megapixels * 1e6)
    return Segmentation.of(rgb, model.method(method).segment(rgb, progress), image.shape)


@stage
def _selection(image: Image, found: Segmentation, strokes: tuple[Stroke, ...]) -> LeafSelection:
    tree = found.coarse
    if not strokes:
        return LeafSelection.empty(tree)
    last, shape = strokes[-1], tree.leaves.shape
    pixels = pixels_under(np.array(last.points) * np.divide(shape, image.shape)[::-1], shape)
    count = None if last.threshold is None else tree.count_at(last.threshold)
    return apply_stroke(tree, _selection(image, found, strokes[:-1]), pixels, last.inside, count)


@stage
def _rough_patch(image: Image, found: Segmentation, strokes: tuple[Stroke, ...]) -> Patch:
    """At the working size, to show while the full-size mask is made."""
    for count in range(len(strokes) + 1):  # In order, so that each finds the one before it in the cache.
        selection = _selection(image, found, strokes[:count])
    return Patch.around(selection.inside.take(found.coarse.leaves), image.shape)


@stage
def _full_patch(image: Image, found: Segmentation, rough: Patch, progress: Progress) -> Patch:
    return patches.enlarged(rough, found.rgb, image.rgb, image.opaque, progress)


@stage
def _measures(image: Image, found: Segmentation, patch: Patch, spacing: Spacing) -> Measures:
    return measure(patch.mask, image.values[patch.box], spacing, image.shape[0] / len(found.rgb))


@stage
def _pixels_in(image: Image, parts: tuple[Patch, ...]) -> int:
    return int(np.count_nonzero(parts[0].mask if len(parts) == 1 else patches.united(parts, image.shape)))


@stage
def _reference(image: Image, regions: tuple[Region, ...], file: Path | None) -> Patch:
    """The drawn outlines and the mask file together."""
    mask = painted(regions, "reference", image.shape)[0]
    if file:
        mask |= read_mask(file, image.shape)[0]
    return Patch.around(mask, image.shape)


@stage
def _regions_inside(image: Image, found: Segmentation, count: int, reference: Patch) -> Patch:
    """At the working size: the regions that lie mostly inside the user's own mask."""
    labels = found.tree.cut(count).take(found.tree.leaves)
    covered = _at_working_size(image, found, (reference,))
    inside = 2 * np.bincount(labels[covered], minlength=count) > np.bincount(labels.ravel())
    return Patch.around(inside[labels], image.shape)


@stage
def _at_working_size(image: Image, found: Segmentation, parts: tuple[Patch, ...]) -> Array:
    return patches.resized(patches.united(parts, image.shape), found.tree.leaves.shape)


@stage
def _agreement(image: Image, parts: tuple[Patch, ...], reference: Patch) -> Agreement:
    return patches.agreement_of(parts, reference, image.shape)
