"""From a picture and what the user did to regions, objects, counts and measures."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, painted
from medseg_gui.core.stages import stage
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.measures import measure
from medseg_gui.modalities.images.objects import patches
from medseg_gui.modalities.images.objects.edits import Boxed, Click, Edit
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.objects.pipeline import ObjectEditor, picker_of, segmentation
from medseg_gui.modalities.images.result import Comparison, CountedCells, Part, Picked, Result, RulerReading
from medseg_gui.modalities.images.scale import PixelScale
from medseg_gui.modalities.images.settings import (
    Annotations,
    ClickMark,
    Marker,
    Outline,
    ScaleLine,
    Settings,
    Structure,
)
from medseg_gui.modalities.images.stack import Stack
from medseg_gui.modalities.images.training.model_file import load_model

if TYPE_CHECKING:
    from medseg_gui.modalities.images.counting import CellSignal

_FALLBACK_DIAMETER = 16  # Pixels, for a cell that is added to a field in which none was found.


def analyse(stack: Stack, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    frame, look = _analysed_frame(stack, settings, annotations), Look.of(settings, annotations)
    image, model, editor = (
        stack.shown(frame, look),
        load_model(settings.model),
        ObjectEditor(stack, settings, look),
    )
    found = segmentation(image, model, settings.method, settings.megapixels, progress.part(0, 0.6))
    threshold = model.method(settings.method).threshold if settings.threshold is None else settings.threshold
    progress = replace(progress.part(0.6, 1), on_partial=None)
    outlined = [(each.name, editor.outlines(each, progress)) for each in annotations.objects]
    if edits := _typed_edits(settings, image.shape):
        outlined.append(("Object", _typed_object(stack, editor, frame, edits, picker_of(settings), progress)))
    sizing = settings.pixel_size, annotations.scale
    objects = tuple(
        _picked(stack, name, [_part(stack, each, *sizing) for each in outlines if each.frame < len(stack)])
        for name, outlines in outlined
    )
    readings = tuple(
        RulerReading(each, PixelScale.of(stack.read(each.frame), *sizing).read(each))
        for each in annotations.rulers
        if each.frame < len(stack)
    )
    scale = PixelScale.of(image, *sizing)
    result = Result(stack, settings, look, frame, image, found, threshold, scale, objects, readings)
    if any(each.strokes for each in annotations.objects):
        own = outlined[: len(annotations.objects)]
        result = replace(result, migrated=tuple(Structure(name, outlines=masks) for name, masks in own))
    if settings.count:
        marks = tuple(each for each in annotations.cell_marks if each.frame == frame)
        result = replace(result, cells=_counted(stack.read(frame), settings, marks, scale, progress))
    progress.check()
    drawn = tuple(each for each in annotations.regions if each.frame == frame)
    if not (drawn or settings.reference):
        return result
    return replace(
        result, comparison=_compare(result, _reference(image, drawn, settings.reference), progress)
    )


def _analysed_frame(stack: Stack, settings: Settings, annotations: Annotations) -> int:
    """Unless one is chosen: that of the user's own outline, or else the middle one of the first object."""
    if settings.frame is None:
        frames = [each.frame for each in annotations.regions]
        frames += [e.outlines[len(e.outlines) // 2].frame for e in annotations.objects if e.outlines]
        return min([*frames, 0][0], len(stack) - 1)
    if settings.frame > len(stack):
        raise UserError(f"“Slice” is {settings.frame}, but the last one is {len(stack)}.")
    return settings.frame - 1


def _typed_edits(settings: Settings, shape: tuple[int, int]) -> tuple[Edit, ...]:
    edits: list[Edit] = [Boxed((a, b), (c, d)) for a, b, c, d in _places(settings.box, "Box", "X0,Y0,X1,Y1")]
    for text, label, inside in (
        (settings.point, "Points", True),
        (settings.not_point, "Points outside", False),
    ):
        for x, y in _places(text, label, "X,Y"):
            if not (0 <= x < shape[1] and 0 <= y < shape[0]):
                raise UserError(
                    f"“{label}” has {x:g},{y:g}, outside the picture of {shape[1]} × {shape[0]} pixels."
                )
            edits.append(Click((x, y), inside))
    if edits and not (settings.point or settings.box):
        raise UserError("“Points outside” needs an object: give “Points” or “Box” too.")
    return tuple(edits)


def _places(text: str, label: str, form: str) -> list[list[float]]:
    places = [each.split(",") for each in text.split(";") if each.strip()]
    for place in places:
        if len(place) != len(form.split(",")) or not all(
            re.fullmatch(r"\s*-?\d+\.?\d*\s*", n) for n in place
        ):
            raise UserError(f"“{label}” must be {form} in pixels, not {text!r}.")
    return [list(map(float, place)) for place in places]


@stage
def _typed_object(
    stack: Stack, editor: ObjectEditor, frame: int, edits: tuple[Edit, ...], picker: str, progress: Progress
) -> tuple[Outline, ...]:
    """On a stack it is carried both ways. `picker` is part of the cache's key."""
    outline = None
    for edit in edits:
        outline = editor.edited(frame, outline, edit, progress)
    if outline is None:
        return ()
    back, forth = (editor.carried(outline, run, progress) for run in stack.series_of(frame).away_from(frame))
    return (*list(back)[::-1], outline, *forth)


def _picked(stack: Stack, name: str, parts: list[Part]) -> Picked:
    """A volume needs the object on every slice from its first to its last, in one series."""
    frames = [each.frame for each in parts]
    if len(parts) < 2 or not (series := stack.series_of(frames[0])).positions:
        return Picked(name, tuple(parts))
    if frames[-1] not in series.frames or len(frames) <= frames[-1] - frames[0]:
        return Picked(name, tuple(parts), has_gap=True)
    slabs = [
        each.measures.area * (series.thickness(each.frame) or 0)
        for each in parts
        if each.measures.area is not None and each.unit == "mm"
    ]
    return Picked(name, tuple(parts), sum(slabs) if len(slabs) == len(parts) else None)


@stage
def _part(stack: Stack, outline: Outline, micrometres: float | None, line: ScaleLine | None) -> Part:
    image = stack.read(outline.frame)
    box, scale = patches.box_of(outline.bounds), PixelScale.of(image, micrometres, line)
    patch = Patch(box, patches.united((Patch.stored_as(outline),), image.shape)[box].copy())
    measures = measure(patch.mask, patch.box, image, scale.spacing_at(patch.corners), outline.grain)
    return Part(outline.frame, patch, measures, scale.unit, outline.made_by)


def _counted(
    image: Image, settings: Settings, marks: tuple[ClickMark, ...], scale: PixelScale, progress: Progress
) -> CountedCells:
    channel = settings.count_channel
    diameter = settings.cell_size or _usual_diameter(image, channel)
    cells = _cells(image, channel, diameter, settings.sensitivity, marks, scale, progress)
    if settings.marker == "none":
        return cells
    means, limit = _marker(image, cells, settings.marker)
    return replace(
        cells, marker=means, limit=limit if settings.positive_above is None else settings.positive_above
    )


@stage
def _cell_signal(image: Image, channel: int | None) -> "CellSignal":
    from medseg_gui.modalities.images import counting  # scikit-image is slow to import.

    return counting.cell_signal(image, channel)


@stage
def _usual_diameter(image: Image, channel: int | None) -> float | None:
    from medseg_gui.modalities.images import counting

    return counting.usual_diameter(_cell_signal(image, channel).values)


@stage
def _cell_labels(image: Image, channel: int | None, diameter: float | None, sensitivity: float) -> Array:
    from medseg_gui.modalities.images import counting

    if diameter is None:
        return np.zeros(image.shape, np.int32)
    labels = counting.find_cells(_cell_signal(image, channel), diameter, sensitivity)
    return labels if image.opaque is None else labels * image.opaque


@stage
def _cells(
    image: Image,
    channel: int | None,
    diameter: float | None,
    sensitivity: float,
    marks: tuple[ClickMark, ...],
    scale: PixelScale,
    progress: Progress,
) -> CountedCells:
    from medseg_gui.modalities.images import counting

    labels = counting.with_marks(
        _cell_labels(image, channel, diameter, sensitivity), marks, diameter or _FALLBACK_DIAMETER
    )
    found = tuple(Patch(box, labels[box] == number) for number, box in counting.boxes_of(labels))
    numbers: Array = np.cumsum(np.bincount(labels.ravel()) > 0) - (not labels.all())
    measures = tuple(
        measure(each.mask, each.box, image, scale.spacing_at(each.corners))
        for each in progress.each(found, "Measuring")
    )
    return CountedCells(numbers.astype(np.int32)[labels], found, measures, diameter)


@stage
def _marker(image: Image, cells: CountedCells, marker: Marker) -> tuple[Array, float]:
    from medseg_gui.modalities.images import counting

    signal = counting.marker_signal(image, marker)
    means = np.array([signal[each.box][each.mask].mean(dtype=float) for each in cells.patches])
    return means, counting.positive_limit(marker, signal, cells.labels, means)


def _compare(result: Result, reference: Patch, progress: Progress) -> Comparison:
    image, parts = result.image, result.patches + (result.cells.patches if result.cells else ())
    of_objects = any(each.mask.any() for each in parts)
    if not of_objects:
        parts = (_regions_inside(image, result.found, result.regions, reference, progress),)
    return _comparison(image, result.found, parts, reference, of_objects)


@stage
def _comparison(
    image: Image, found: Segmentation, parts: tuple[Patch, ...], reference: Patch, of_objects: bool
) -> Comparison:
    ours, theirs = (_at_working_size(image, found, each) for each in (parts, (reference,)))
    return Comparison(
        patches.agreement_of(parts, reference, image.shape), ours, theirs, reference, of_objects
    )


@stage
def _reference(image: Image, regions: tuple[Region, ...], file: Path | None) -> Patch:
    """The drawn outlines and the mask file together."""
    mask = painted(regions, "reference", image.shape)[0]
    if file:
        mask |= read_mask(file, image.shape)[0]
    return Patch.around(mask)


@stage
def _regions_inside(
    image: Image, found: Segmentation, count: int, reference: Patch, progress: Progress
) -> Patch:
    """The regions that lie mostly inside the user's own mask."""
    labels = found.tree.cut(count).take(found.tree.leaves)
    covered = _at_working_size(image, found, (reference,))
    inside = 2 * np.bincount(labels[covered], minlength=count) > np.bincount(labels.ravel())
    return patches.enlarged(Patch.around(inside[labels]), found.rgb, image.rgb, image.opaque, progress)


def _at_working_size(image: Image, found: Segmentation, parts: tuple[Patch, ...]) -> Array:
    return patches.resized(patches.united(parts, image.shape), found.tree.leaves.shape)
