"""What an image's result says, and the files that it writes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, astuple, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile

from medseg_gui.core.agreement import disagreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AUTOMATIC, SERIES, USER, picture_figure
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Block, Metric, Notice, Report, ReportOptions, Summary, Table
from medseg_gui.modalities.images.hierarchy.enlarging import enlarge
from medseg_gui.modalities.images.image import Image, shrunk
from medseg_gui.modalities.images.measures import Measures
from medseg_gui.modalities.images.objects.patches import united
from medseg_gui.modalities.images.pipeline import Result

_COLOURS = SERIES[2:]  # The first two are too like the regions' lines and the user's outline.
_MICROSCOPIC = 0.002  # Millimetres. Finer pixels are shown in µm.
_LENGTHS = {
    "Perimeter": "The length of the outline, holes included.",
    "Longest diameter": "The largest width between the jaws of a calliper.",
    "Shortest diameter": "The smallest width between the jaws of a calliper.",
    "Equivalent diameter": "The diameter of a circle of the same area.",
}


def colour_of(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def summarise(result: Result) -> Summary:
    regions = Metric("Regions", result.regions, help="How many regions are left at this detail.")
    metrics, notices = [regions], list(result.image.notices)
    if result.objects:
        unit, factor, digits = _shown_unit(result)
        pixel_area = math.prod(result.spacing or (1, 1)) * factor**2
        area = None if result.object_pixels is None else result.object_pixels * pixel_area
        metrics = [Metric("Area", area, f"{unit}²", digits, "What the objects cover together.")]
        if len(result.objects) == 1:
            metrics += object_metrics(result, result.objects[0].measures)[1:]
        metrics += [Metric("Objects", len(result.objects)), regions]
    if result.spacing:
        size = " × ".join(dict.fromkeys(f"{1000 * each:.4g}" for each in result.spacing))
        metrics.append(Metric("Pixel size", f"{size} µm ({result.scale_source})"))
    elif result.objects:
        notices.append(Notice("The file gives no scale, so sizes are in pixels. Draw one with Scale."))
    if result.comparison and not result.comparison.of_objects:
        notices.append(Notice("Nothing is picked, so yours is compared with the regions mostly inside it."))
    agreement = result.comparison.agreement.metrics() if result.comparison else ()
    return Summary(metrics, agreement, notices, {"threshold": result.threshold})


def object_table(result: Result) -> Table:
    heads = [
        f"{each.label} ({each.unit})" if each.unit else each.label for each in object_metrics(result, None)
    ]
    rows = [[each.name, *(m.value for m in object_metrics(result, each.measures))] for each in result.objects]
    return Table("Objects", ["Object", *heads], rows, max(1, _shown_unit(result)[2]))


def report(image: Image, result: Result, options: ReportOptions) -> Report:
    tree = result.found.tree

    @cache
    def leaves() -> Array:
        return enlarge(tree.leaves, result.found.rgb, image.rgb, Progress())

    files: dict[str, Callable[[Path], object]] = {
        "labels.tif": lambda path: _write_labels(_labels(result, leaves()), path),
        "boundaries.png": lambda path: _write_png(tree.boundaries(leaves()), path),
    }
    if patches := tuple(each.patch for each in result.objects):
        files["mask.png"] = lambda path: _write_png(united(patches, image.shape) * np.uint8(255), path)
        files["objects.tif"] = partial(_write_objects, result)
    blocks = list(_blocks(result)) if options.illustrated else []
    arrays: dict[str, Callable[[], Array]] = {
        "picture": lambda: image.values,
        "labels": lambda: _labels(result, leaves()),
        "boundaries": lambda: tree.boundaries(leaves()),
    }
    tables = {"objects": _measures_table(result)}
    return Report("Image segmentation", summarise(result), blocks, _values(result), files, tables, arrays)


def _shown_unit(result: Result) -> tuple[str, float, int]:
    """The unit on screen and paper, how many of it make the files' unit, and its decimals."""
    if not result.spacing:
        return "px", 1, 0
    return ("µm", 1000, 1) if result.spacing[0] < _MICROSCOPIC else ("mm", 1, 2)


def object_metrics(result: Result, measures: Measures | None) -> list[Metric]:
    unit, factor, digits = _shown_unit(result)
    _, area, *lengths, intensity = astuple(measures) if measures else (None,) * len(fields(Measures))
    return [
        Metric("Area", area and area * factor**2, f"{unit}²", digits),
        *(
            Metric(label, value and value * factor, unit, max(1, digits), help)
            for (label, help), value in zip(_LENGTHS.items(), lengths, strict=True)
        ),
        Metric(
            "Mean intensity", intensity, result.image.unit, 1, "In the file's own values; for colour, luma."
        ),
    ]


def _values(result: Result) -> dict[str, Any]:
    return {
        "height": result.image.shape[0],
        "width": result.image.shape[1],
        "working_size": result.found.tree.leaves.shape[::-1],
        "threshold": result.threshold,
        "regions": result.regions,
        "unit": result.unit,
        "pixel_size_mm": result.spacing,
        "scale_source": result.scale_source,
        "intensity_unit": result.image.unit,
        "objects": [{"name": each.name, **asdict(each.measures or Measures())} for each in result.objects],
        "agreement": result.comparison and asdict(result.comparison.agreement),
    }


def _blocks(result: Result) -> Iterator[Block]:
    found = result.found
    picture = replace(found.picture(shrunk(result.image.rgb, 1e6)), smooth=True)
    if result.objects:
        yield object_table(result)
        lines = [each.patch.line(colour_of(index), each.name) for index, each in enumerate(result.objects)]
        yield picture_figure("Objects", picture, *lines)
    if comparison := result.comparison:
        yield picture_figure(
            "Agreement",
            picture,
            found.picture(disagreement(comparison.ours, comparison.theirs)),
            *(each.patch.line(AUTOMATIC) for each in result.objects),
            comparison.reference.line(USER, "Yours"),
            caption="Blue areas are automatic only, orange ones yours only.",
        )
    # Lines of one pixel would fade away at the size of a page's column.
    regions, probability = (
        replace(each, values=cv2.dilate(each.values, np.ones((len(found.strengths) // 300 + 1,) * 2)))
        for each in (found.lines(result.regions), found.probability)
    )
    yield picture_figure(f"Regions at detail {result.threshold:g}", picture, regions)
    yield picture_figure("Mean colours", found.mean_colours(result.regions))
    yield picture_figure("Boundary probability", probability)


def _labels(result: Result, leaves: Array) -> Array:
    numbers = result.found.tree.cut(result.regions) + 1
    labels: Array = numbers.astype(np.uint16 if result.regions < 2**16 else np.uint32)[leaves]
    if result.image.opaque is not None:
        labels[~result.image.opaque] = 0
    return labels


def _write_labels(labels: Array, path: Path) -> None:
    tifffile.imwrite(path, labels, photometric="minisblack", compression="zlib", compressionargs={"level": 1})


def _write_objects(result: Result, path: Path) -> None:
    shape = result.image.shape
    pages = (united((each.patch,), shape) * np.uint8(255) for each in result.objects)
    shapes = (len(result.objects), *shape)
    tifffile.imwrite(path, pages, shape=shapes, dtype="uint8", photometric="minisblack", compression="zlib")


def _write_png(values: Array, path: Path) -> None:
    path.write_bytes(cv2.imencode(".png", values)[1])


def _measures_table(result: Result) -> Table:
    pixels, area, *lengths, intensity = (field.name for field in fields(Measures))
    columns = [
        "name",
        pixels,
        f"{area}_{result.unit}2",
        *(f"{name}_{result.unit}" for name in lengths),
        intensity,
    ]
    return Table(
        "Objects", columns, [[each.name, *astuple(each.measures or Measures())] for each in result.objects]
    )
