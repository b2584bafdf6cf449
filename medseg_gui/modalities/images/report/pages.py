"""The PDF: each object large, with a scale bar and its measures."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from medseg_gui.core.agreement import disagreement
from medseg_gui.core.figure import (
    AUTOMATIC,
    DISPUTED,
    USER,
    Axis,
    Boxes,
    Figure,
    Line,
    Picture,
    Text,
    picture_figure,
)
from medseg_gui.core.report import Block, Fields, Table
from medseg_gui.modalities.images.display import look_that_shows
from medseg_gui.modalities.images.image import Image, shrunk
from medseg_gui.modalities.images.objects.patches import box_of, joined_line
from medseg_gui.modalities.images.report.summary import ShownUnit, colour_of, object_metrics, reading_metric
from medseg_gui.modalities.images.result import CountedCells, Part, Picked, Result
from medseg_gui.modalities.images.scale import PixelScale
from medseg_gui.modalities.images.settings import Bounds

_CONTEXT, _LEAST_SIDE = 1.6, 48
_CELL, _POSITIVE = "#00e5a0", "#ffd400"


def blocks(result: Result) -> Iterator[Block]:
    frames = {each.ruler.frame for each in result.readings}
    if result.cells or len(result.patches) > 1:
        frames.add(result.frame)
    for frame in sorted(frames):
        yield _overview(result, frame)
    if result.readings:
        metrics = [reading_metric(result, each) for each in result.readings]
        yield Fields(metrics, title="Rulers and angles")
    for index, each in enumerate(result.objects):
        if part := each.largest:
            yield from _object(result, each, part, colour_of(index))
    found = result.found
    picture = replace(found.picture(shrunk(result.image.rgb, 1e6)), smooth=True)
    if comparison := result.comparison:
        yield picture_figure(
            "Agreement",
            picture,
            found.picture(disagreement(comparison.ours, comparison.theirs)),
            joined_line(result.patches, AUTOMATIC),
            comparison.reference.line(USER, "Yours"),
            caption="Blue areas are automatic only, orange ones yours only.",
        )
    if result.settings.insides or not (result.objects or result.cells or result.readings):
        # Lines of one pixel would fade away at the size of a page's column.
        regions, probability = (
            replace(each, values=cv2.dilate(each.values, np.ones((len(found.strengths) // 300 + 1,) * 2)))
            for each in (found.lines(result.regions), found.probability)
        )
        yield picture_figure(f"Regions at detail {result.threshold:g}", picture, regions)
        if result.settings.insides:
            yield picture_figure("Mean colours", found.mean_colours(result.regions))
            yield picture_figure("Boundary probability", probability)


def cell_lines(cells: CountedCells) -> list[Line]:
    plain, positive = (
        tuple(
            patch for patch, verdict in zip(cells.patches, cells.positive, strict=True) if verdict == wanted
        )
        for wanted in (False, True)
    )
    if cells.marker is None:
        return [joined_line(plain, _CELL)]
    return [joined_line(plain, _CELL, "Negative"), joined_line(positive, _POSITIVE, "Positive")]


def _overview(result: Result, frame: int) -> Figure:
    lines = cell_lines(result.cells) if result.cells and frame == result.frame else []
    for index, picked in enumerate(result.objects):
        if part := picked.on(frame):
            lines.append(part.patch.line(colour_of(index), picked.name))
    for index, each in enumerate(result.readings):
        if each.ruler.frame == frame:
            x, y = np.transpose(each.ruler.points)
            lines.append(
                Line(x, y, (USER, AUTOMATIC, DISPUTED)[index % 3], each.ruler.name, 2, index % 6 > 2)
            )
    image = result.stack.shown(frame, result.look)
    title = f"Slice {frame + 1}" if len(result.stack) > 1 else "The whole picture"
    return _to_scale(title, result, image, (0, 0, *image.shape[::-1]), lines)


def _object(result: Result, picked: Picked, part: Part, colour: str) -> Iterator[Block]:
    image, corners = result.stack.shown(part.frame, result.look), part.patch.corners
    middle = corners.mean(axis=0)
    image = result.stack.shown(part.frame, look_that_shows(image, result.look, tuple(middle)))
    height = max(_LEAST_SIDE, _CONTEXT * (np.ptp(corners, axis=0) * (1, image.pixel_aspect)).max())
    half = np.array([1.4 * height, height / image.pixel_aspect]) / 2
    left, top, right, bottom = (
        np.clip([middle - half, middle + half], 0, image.shape[::-1]).round().astype(int).flat
    )
    yield _to_scale(picked.name, result, image, (left, top, right, bottom), [part.patch.line(colour)])
    if len(result.objects) > 1:  # A single object's measures are the report's summary.
        yield Fields(object_metrics(result, picked))
    if channels := part.measures.channels:
        rows = [[each.channel, each.mean, each.sd, each.min, each.max] for each in channels]
        yield Table(f"{picked.name}: channels", ["Channel", "Mean", "SD", "Minimum", "Maximum"], rows, 1)
    if len(picked.parts) > 1:
        areas = [ShownUnit.of(result.scale).area("Area", each.measures.area) for each in picked.parts]
        line = Line(
            [each.frame + 1 for each in picked.parts], np.array([a.value for a in areas], float), colour
        )
        yield Figure(
            f"{picked.name}: area by slice", Axis("Slice"), Axis("Area", areas[0].unit), [line], aspect=0.25
        )


def _to_scale(title: str, result: Result, image: Image, bounds: Bounds, lines: list[Line]) -> Figure:
    """With square millimetres, and a scale bar in a strip below."""
    left, top, right, bottom = bounds
    aspect, width = image.pixel_aspect, right - left
    rgb = shrunk(image.rgb[box_of(bounds)], 1.5e6)
    picture = Picture(rgb, (left, right, top * aspect, bottom * aspect), smooth=min(rgb.shape[:2]) > 150)
    figure = picture_figure(
        title, picture, *(replace(e, y=np.multiply(e.y, aspect)) for e in lines), columns=1, axes=False
    )
    strip, base = 0.08 * (bottom - top) * aspect, bottom * aspect
    scale = (
        result.scale if result.scale.source in ("typed", "scale line") else PixelScale.of(image, None, None)
    )
    layers = list(figure.layers)
    if across := scale.steps(np.reshape(bounds, (2, 2)))[0]:
        unit = ShownUnit.of(scale)
        most = width * across * unit.factor / 4
        decade = 10 ** math.floor(math.log10(most))
        length = max(each * decade for each in (1, 2, 5) if each * decade <= most)
        end = left + length / across / unit.factor
        layers.append(Boxes([left], [end], [base + 0.2 * strip], [base + 0.32 * strip], "ink"))
        layers.append(Text((left + end) / 2, base + 0.68 * strip, f"{length:g} {unit.name}"))
    y = replace(figure.y, limits=(top * aspect, base + strip))
    return replace(figure, y=y, layers=layers, aspect=min(0.62, figure.aspect))
