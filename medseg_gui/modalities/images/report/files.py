"""The report of one source: its files, tables and values."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, astuple, fields
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, ReportOptions, Table
from medseg_gui.modalities.images.hierarchy.enlarging import enlarge
from medseg_gui.modalities.images.measures import Measures
from medseg_gui.modalities.images.objects.patches import Patch, united
from medseg_gui.modalities.images.objects.pipeline import picker_of
from medseg_gui.modalities.images.report import outlines, pages
from medseg_gui.modalities.images.report.summary import summarise
from medseg_gui.modalities.images.result import Picked, Result
from medseg_gui.modalities.images.stack import Stack
from medseg_gui.networks.catalogue import SAM

_SCALARS = [field.name for field in fields(Measures)][:-1]
_LENGTHS = (
    "perimeter",
    "longest_diameter",
    "shortest_diameter",
    "equivalent_diameter",
    "centroid_x",
    "centroid_y",
)
_STATISTICS = ("mean", "sd", "min", "max")


def report(stack: Stack, result: Result, options: ReportOptions) -> Report:
    tree, image = result.found.tree, result.image

    @cache
    def leaves() -> Array:
        return enlarge(tree.leaves, result.found.rgb, image.rgb, Progress())

    arrays: dict[str, Callable[[], Array]] = {
        "picture": lambda: image.values,
        "labels": lambda: _labels(result, leaves()),
        "boundaries": lambda: tree.boundaries(leaves()),
    }
    files: dict[str, Callable[[Path], object]] = {
        "labels.tif": lambda path: _write_labels(_labels(result, leaves()), path),
        "boundaries.png": lambda path: _write_png(tree.boundaries(leaves()), path),
    }
    named = [(each.name, part.frame, part.patch) for each in result.objects for part in each.parts]
    if cells := result.cells:
        named += [(f"Cell {number}", result.frame, each) for number, each in enumerate(cells.patches, 1)]
        arrays["cells"] = lambda: cells.labels
        files["cells.tif"] = partial(_write_labels, cells.labels)
    if result.objects or cells:
        arrays["mask"] = partial(united, result.patches + (cells.patches if cells else ()), image.shape)
        files["mask.png"] = lambda path: _write_png(arrays["mask"]() * np.uint8(255), path)
        files["objects.geojson"] = partial(outlines.write_geojson, named)
        files["rois.zip"] = partial(outlines.write_rois, named, len(stack) > 1)
    if result.objects:
        files["objects.tif"] = partial(_write_objects, result)
    tables = {"objects": _objects_table(result)}
    if rulers := _rulers(result):
        tables["rulers"] = Table("Rulers", list(rulers[0]), [list(each.values()) for each in rulers])
    blocks = list(pages.blocks(result)) if options.illustrated else []
    return Report("Image measurements", summarise(result), blocks, _values(result), files, tables, arrays)


def _values(result: Result) -> dict[str, Any]:
    cells, makers = result.cells, {maker for each in result.objects for maker in each.made_by}
    return {
        "height": result.image.shape[0],
        "width": result.image.shape[1],
        "frames": len(result.stack),
        "frame": result.frame + 1,
        "channels": result.image.channels,
        "working_size": result.found.tree.leaves.shape[::-1],
        "threshold": result.threshold,
        "regions": result.regions,
        "unit": result.scale.unit,
        "pixel_size_mm": result.scale.spacing,
        "scale_source": result.scale.source,
        "intensity_unit": result.image.unit,
        "picker": picker_of(result.settings),
        "network": SAM.title if SAM.title in makers else None,
        "objects": [_object_values(result, each) for each in result.objects],
        "rulers": _rulers(result),
        "count": len(cells.patches) if cells else None,
        "cell_size_px": cells.diameter if cells else None,
        "positive_percent": cells.positive_percent if cells else None,
        "positive_above": cells.limit if cells and cells.marker is not None else None,
        "agreement": result.comparison and asdict(result.comparison.agreement),
    }


def _object_values(result: Result, picked: Picked) -> dict[str, Any]:
    values = {"name": picked.name, **asdict(picked.measures), "made_by": picked.made_by}
    if len(result.stack) > 1:
        values["frame"] = picked.largest and picked.largest.frame + 1
        values["volume_mm3"] = picked.volume
        values["slices"] = [{"frame": part.frame + 1, **asdict(part.measures)} for part in picked.parts]
    return values


def _rulers(result: Result) -> list[dict[str, Any]]:
    return [
        {
            "name": each.ruler.name,
            "frame": each.ruler.frame + 1,
            "value": each.value,
            "unit": "degrees" if each.is_angle else result.scale.unit,
        }
        for each in result.readings
    ]


def _objects_table(result: Result) -> Table:
    unit = result.scale.unit
    units = {"area": f"_{unit}2"} | dict.fromkeys(_LENGTHS, f"_{unit}")
    columns = ["name", *(name + units.get(name, "") for name in _SCALARS)]
    columns += [f"{each}_{name.replace(' ', '_')}" for name in result.image.channels for each in _STATISTICS]
    if len(result.stack) > 1:
        columns += ["frame", "volume_mm3"]
    if result.cells and result.cells.marker is not None:
        columns += ["second_stain", "positive"]
    return Table("Objects", columns, [[row.get(each) for each in columns] for row in _rows(result, units)])


def _rows(result: Result, units: dict[str, str]) -> Iterator[dict[str, Any]]:
    def row(name: str, frame: int | None, found: Measures, has_unit: bool = True) -> dict[str, Any]:
        cells = {"name": name, "frame": frame}
        cells |= {
            key + units.get(key, ""): getattr(found, key) for key in _SCALARS if has_unit or key not in units
        }
        for each in found.channels:
            suffix = each.channel.replace(" ", "_")
            cells |= {
                f"{key}_{suffix}": value for key, value in zip(_STATISTICS, astuple(each)[1:], strict=True)
            }
        return cells

    for picked in result.objects:
        if not picked.parts:
            yield row(picked.name, None, Measures())
        for part in picked.parts:
            has_unit = part.unit == result.scale.unit  # Another series of the source may have no scale.
            yield row(picked.name, part.frame + 1, part.measures, has_unit) | {"volume_mm3": picked.volume}
    if cells := result.cells:
        for index, (found, positive) in enumerate(zip(cells.measures, cells.positive, strict=True)):
            stain = (
                {}
                if cells.marker is None
                else {"second_stain": cells.marker[index], "positive": int(positive)}
            )
            yield row(f"Cell {index + 1}", result.frame + 1, found) | stain


def _labels(result: Result, leaves: Array) -> Array:
    numbers = result.found.tree.cut(result.regions) + 1
    labels: Array = numbers.astype(np.uint16 if result.regions < 2**16 else np.uint32)[leaves]
    if result.image.opaque is not None:
        labels[~result.image.opaque] = 0
    return labels


def _write_labels(labels: Array, path: Path) -> None:
    tifffile.imwrite(path, labels, photometric="minisblack", compression="zlib", compressionargs={"level": 1})


def _write_objects(result: Result, path: Path) -> None:
    """A page for each object's row in objects.csv."""
    masks: list[tuple[int, tuple[Patch, ...]]] = []
    for each in result.objects:
        masks += [(part.frame, (part.patch,)) for part in each.parts] or [(result.frame, ())]
    with tifffile.TiffWriter(path) as tiff:
        for frame, parts in masks:
            page = united(parts, result.stack.read(frame).shape) * np.uint8(255)
            tiff.write(page, photometric="minisblack", compression="zlib", metadata=None)


def _write_png(values: Array, path: Path) -> None:
    path.write_bytes(cv2.imencode(".png", values)[1])
