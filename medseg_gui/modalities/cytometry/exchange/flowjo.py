"""Reads one sample's gates, matrix and counts from a FlowJo 10 workspace."""

import math
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np
from msgspec.structs import replace

from medseg_gui.modalities.cytometry.exchange.documents import (
    Imported,
    Unsupported,
    checked,
    child,
    interval,
    number,
    numbers,
    polygon,
)
from medseg_gui.modalities.cytometry.gating.compensation import COMPENSATED_PREFIX
from medseg_gui.modalities.cytometry.gating.gates import (
    ON_AXIS,
    ROOT,
    Boolean,
    Box,
    Dimension,
    Ellipsoid,
    Gate,
    Matrix,
    Polygon,
    Scale,
)
from medseg_gui.modalities.cytometry.gating.scales import forward
from medseg_gui.modalities.cytometry.gating.shapes import moved
from medseg_gui.modalities.cytometry.markers import TIME, canonical
from medseg_gui.modalities.cytometry.sample import Sample

_NODES = ("Population", "AndNode", "OrNode", "NotNode")
_DISPLAY_CHANNELS = 256


def read(root: Element, sample: Sample, path: Path) -> Imported:
    imported = Imported("FlowJo")
    every = [each for each in root.findall("SampleList/Sample") if each.find("SampleNode") is not None]
    sized = [each for each in every if child(each, "SampleNode").get("count") == str(len(sample))]
    sized = [each for each in sized if not _is_other_acquisition(each, sample)]
    matching = [each for each in sized if sample.path.name in _file_names(each)] or [
        each for each in sized if sample.keywords.get("$FIL") in _file_names(each)
    ]
    entry = imported.entry_for(matching, every, path)
    with imported.attempting("The compensation matrix"):
        imported.matrix = _matrix(entry, sample)
    waiting = [(child(entry, "SampleNode"), ROOT)]
    for holder, parent in waiting:
        for node in holder.findall("Subpopulations/*"):
            name = node.get("name", "")
            identity = f"{parent}/{name}" if parent else name
            if node.tag != "Statistic":
                waiting.append((node, identity))
                with imported.attempting(name):
                    imported.gates.append(_gate(node, identity, parent, entry, sample))
                    if node.find("Gate/CurlyQuad") is not None:
                        imported.warnings.append(f'The curly quadrant "{name}" has straight arms here.')
                    if imported.matched and node.get("count", "").isdecimal():
                        imported.counts[identity] = int(node.attrib["count"])
    return imported


def _is_other_acquisition(entry: Element, sample: Sample) -> bool:
    """Tubes are called the same, and stopped at the same count, every day."""
    pairs = ((_keyword(entry, key).strip(), sample.keywords.get(key)) for key in ("$DATE", "$BTIM"))
    return any(theirs and ours and theirs != ours for theirs, ours in pairs)


def _channel(spelt: str, sample: Sample) -> str:
    """FlowJo writes "/" as "_"."""
    names = (name for name in sample.rows if name.replace("/", "_") == spelt)
    return spelt if spelt in sample.rows else next(names, spelt)


def _file_names(entry: Element) -> list[str]:
    uris = [unquote(each.get("uri", "")).rpartition("/")[2] for each in entry.findall("DataSet")]
    return [*uris, child(entry, "SampleNode").get("name", ""), _keyword(entry, "$FIL") or "/"]


def _keyword(entry: Element, name: str) -> str:
    return next((each.get("value", "") for each in entry.iter("Keyword") if each.get("name") == name), "")


def _matrix(entry: Element, sample: Sample) -> Matrix | None:
    if not (rows := entry.findall("spilloverMatrix/spillover")):
        return None
    dyes = tuple(row.attrib["parameter"] for row in rows)
    detectors = tuple(cell.attrib["parameter"] for cell in rows[0])
    cells = [{cell.attrib["parameter"]: number(cell.get("value")) for cell in row} for row in rows]
    return Matrix(
        tuple(_channel(name, sample) for name in detectors),
        tuple(_channel(name, sample) for name in dyes),
        tuple(tuple(row[name] for name in detectors) for row in cells),
    )


def _gate(node: Element, identity: str, parent: str, entry: Element, sample: Sample) -> Gate:
    name = node.get("name", "")
    if node.tag not in _NODES:
        raise Unsupported(f"MedSeg cannot read a {node.tag}")
    if node.tag != "Population":
        child(node, "Dependents/Dependent")
        operands = tuple(
            (each.attrib["name"], node.tag == "NotNode") for each in node.findall("Dependents/*")
        )
        return Gate(identity, name, parent, Boolean("or" if node.tag == "OrNode" else "and", operands))
    element = child(node, "Gate/*")
    dimensions = tuple(_dimension(each, entry, sample) for each in element.findall("dimension"))
    scales = [dimension.scale for dimension in dimensions]
    shape = moved(_shape(element, scales), _magnetic_shift(element, scales))
    dimensions = tuple(_on_our_clock(each, entry, sample) for each in dimensions)
    return Gate(identity, name, parent, shape, dimensions, element.get("eventsInside") == "0")


def _magnetic_shift(element: Element, scales: list[Scale]) -> list[float]:
    """Stored in values on a linear axis, and in the display's channels on any other."""
    return [
        number(element.get(key, "0"))
        / (scale.top + scale.extra if scale.kind == "linear" else _DISPLAY_CHANNELS)
        for key, scale in zip(("adjustX", "adjustY"), scales, strict=False)
    ]


def _on_our_clock(dimension: Dimension, entry: Element, sample: Sample) -> Dimension:
    """FlowJo multiplies the stored ticks by the axis's gain, where we use $TIMESTEP."""
    for axis in entry.findall("Transformations/linear"):
        is_clock = (
            child(axis, "parameter").get("name") == dimension.channel and canonical(dimension.channel) == TIME
        )
        if is_clock and (gain := number(axis.get("gain", "1"))) != 1:
            scale, factor = dimension.scale, (sample.time_step or 1) / gain
            return replace(
                dimension, scale=replace(scale, top=scale.top * factor, extra=scale.extra * factor)
            )
    return dimension


def _shape(element: Element, scales: list[Scale]) -> Box | Polygon | Ellipsoid:
    match element.tag:
        case "RectangleGate" | "CurlyQuad" if scales:
            intervals = []
            for dimension, scale in zip(element.findall("dimension"), scales, strict=True):
                low, high = (v if v is None else float(forward(scale, v)) for v in interval(dimension.attrib))
                intervals.append((low, high))
            return Box(tuple(intervals))
        case "PolygonGate":
            columns = np.array([numbers(vertex) for vertex in element.findall("vertex")]).T
            return polygon(
                np.array([forward(*pair) for pair in zip(scales, columns, strict=True)]).T.tolist()
            )
        case "EllipsoidGate" if len(scales) == 2:
            foci, edge = (
                np.array([numbers(vertex) for vertex in child(element, tag)]) / _DISPLAY_CHANNELS
                for tag in ("foci", "edge")
            )
            centre, to_focus = foci.mean(axis=0), (foci[1] - foci[0]) / 2
            long_squared = (np.hypot(*(edge[::2] - edge[1::2]).T).max() / 2) ** 2
            if (short_squared := long_squared - to_focus @ to_focus) > 0:
                covariance = short_squared * np.eye(2) + np.outer(to_focus, to_focus)
                return Ellipsoid(tuple(centre.tolist()), tuple(map(tuple, covariance.tolist())))
    raise Unsupported(f"MedSeg cannot read this {element.tag}")


def _dimension(element: Element, entry: Element, sample: Sample) -> Dimension:
    shown = child(element, "fcs-dimension").attrib["name"]
    matrix = entry.find("spilloverMatrix")
    marks = {"prefix": COMPENSATED_PREFIX} if matrix is None else matrix.attrib
    name = shown.removeprefix(marks.get("prefix", "")).removesuffix(marks.get("suffix", ""))
    scales = {child(each, "parameter").get("name"): each for each in entry.findall("Transformations/*")}
    definition = scales.get(shown, scales.get(name))
    scale = Scale() if definition is None else checked(_scale(definition))
    channel = _channel(name, sample)
    key = next(
        (each.get("name", "") for each in entry.iter("Keyword") if each.get("value") in (name, channel)), ""
    )
    marker = _keyword(entry, f"{key[:-1]}S") if key.startswith("$P") else ""
    return Dimension(channel, scale, "none" if name == shown else "sample", marker)


def _scale(element: Element) -> Scale:
    def given(key: str) -> float:
        return number(element.get(key))

    match element.tag:
        case "linear":
            return Scale("linear", given("maxRange"), extra=-given("minRange"), bounds=ON_AXIS)
        case "log":
            return Scale("log", given("offset") * 10 ** given("decades"), 0, given("decades"), 0, ON_AXIS)
        case "biex":
            width = math.log10(max(-given("width"), 1))
            return Scale("biex", given("maxRange"), width, given("pos"), given("neg"), ON_AXIS)
        case "logicle":
            return Scale("logicle", given("T"), given("W"), given("M"), given("A"), ON_AXIS)
        case "fasinh":
            return Scale("arcsinh", given("T"), 0, given("M"), given("A"), ON_AXIS)
    raise Unsupported(f"MedSeg does not have FlowJo's {element.tag} scale")
