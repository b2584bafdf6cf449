"""From a picture and what the user did to regions, objects and measures."""

import math
from dataclasses import dataclass, replace

from medseg_gui.core.agreement import Agreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation, segment
from medseg_gui.modalities.images.image import Image, Spacing
from medseg_gui.modalities.images.measures import Measures
from medseg_gui.modalities.images.objects import patches as objects
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.settings import Annotations, ScaleLine, Settings
from medseg_gui.modalities.images.training.model_file import load_model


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
    found = segment(image, model, settings.method, settings.megapixels, progress.part(0, 0.8))
    threshold = model.method(settings.method).threshold if settings.threshold is None else settings.threshold
    spacing, source = _spacing(image, settings.pixel_size, annotations.scale)
    rough = [objects.rough_patch(image, found, each.strokes) for each in annotations.objects]
    picked = [Picked(each.name, patch, patch) for each, patch in zip(annotations.objects, rough, strict=True)]
    result = Result(image, found, threshold, spacing, source, tuple(picked))
    if found.rgb.shape != image.rgb.shape:
        progress.partial(lambda: result)
    progress = progress.part(0.8, 1)
    for index, each in enumerate(picked):
        patch = objects.full_patch(image, found, each.rough, progress)
        picked[index] = replace(
            each, patch=patch, measures=objects.measures_of(image, found, patch, spacing or (1, 1))
        )
    pixels = objects.pixels_in(image, tuple(each.patch for each in picked)) if picked else 0
    measured = replace(result, objects=tuple(picked), object_pixels=pixels)
    progress.check()
    if not (annotations.regions or settings.reference):
        return measured
    reference = objects.reference_patch(image, annotations.regions, settings.reference)
    return replace(measured, comparison=_compare(measured, reference, progress))


def _compare(result: Result, reference: Patch, progress: Progress) -> Comparison:
    image, found = result.image, result.found
    patches = tuple(each.patch for each in result.objects)
    if not result.object_pixels:
        inside = objects.patch_inside(image, found, result.regions, reference)
        patches = (objects.full_patch(image, found, inside, progress),)
    ours, theirs = (objects.at_working_size(image, found, each) for each in (patches, (reference,)))
    agreement = objects.agreement_of(image, patches, reference)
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
