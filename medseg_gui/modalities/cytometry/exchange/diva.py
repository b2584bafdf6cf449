"""Reads one tube's gates, matrix and counts from a FACSDiva experiment."""

import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from msgspec.structs import replace

from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.exchange.documents import Imported, Unsupported, child, number, polygon
from medseg_gui.modalities.cytometry.gating import compensation
from medseg_gui.modalities.cytometry.gating.gates import (
    ROOT,
    Boolean,
    Box,
    Dimension,
    Gate,
    Matrix,
    Scale,
    Shape,
)
from medseg_gui.modalities.cytometry.gating.pipeline import members
from medseg_gui.modalities.cytometry.gating.populations import Panel, populations_of
from medseg_gui.modalities.cytometry.sample import Sample

_TOP, _DECADES, _SCALED_UNITS = 262144, 4.5, 4096
_PULSE = re.compile(r"-[HW]$")


def read(root: Element, sample: Sample, path: Path) -> Imported:
    tubes, names = list(root.iter("tube")), (sample.keywords.get("$FIL"), sample.path.name)
    if named := [tube for tube in tubes if tube.findtext("data_filename", "/") in names]:
        return _read_tube(root, named, sample, path)
    # Tubes are called the same, and stopped at the same count, every day: Diva's counts must agree too.
    sized = [tube for tube in tubes if tube.findtext("gates/gate/num_events") == str(len(sample))]
    sized = [tube for tube in sized if tube.get("name") == sample.keywords.get("TUBE NAME")] or sized
    trials = ((tube, _read_tube(root, [tube], sample, path)) for tube in sized)
    agreeing = [
        tube for tube, each in trials if each.counts and _agrees(each, each.gates, list(each.counts), sample)
    ]
    return _read_tube(root, agreeing, sample, path)


def _read_tube(root: Element, matching: list[Element], sample: Sample, path: Path) -> Imported:
    imported = Imported("Diva")
    tube = imported.entry_for(matching, list(root.iter("tube")), path)
    elements = tube.findall("gates/gate")
    if len(elements) < 2:
        sheets = {sheet.get("name"): sheet for sheet in root.iter("worksheet_template")}
        elements = sheets.get(tube.findtext("pref_global_worksheet"), tube).findall("gates/gate")
    with imported.attempting("The compensation matrix"):
        imported.matrix = _matrix(tube)
    # A global worksheet keeps the counts of whichever tube it last showed.
    counted = imported.matched and bool(elements) and elements[0].findtext("num_events") == str(len(sample))
    for element in elements[1:]:
        if element.find("region[@type='BINNER_REGION']") is not None:
            continue  # A quadrant's hidden cross. Its four parts follow as polygons.
        with imported.attempting(element.findtext("name", "")):
            gate = _gate(element, tube, number(root.findtext(".//log_decades", "4")), sample)
            imported.gates.append(gate)
            if counted:
                imported.counts[gate.id] = int(element.findtext("num_events", ""))
    _undo_exchanged_pulses(imported, sample)
    return imported


def _identity(full_name: str | None) -> str:
    return (full_name or "").partition("\\")[2].replace("\\", "/")


def _matrix(tube: Element) -> Matrix | None:
    """Diva stores the inverse, once for the areas and again for any heights."""
    rows = {
        each.attrib["name"]: [number(cell.text) for cell in each.iter("compensation_coefficient")]
        for each in tube.findall("instrument_settings/parameter[compensation]")
        if each.findtext("can_be_compensated") == "true"
    }
    rows = {name: row for name, row in rows.items() if name.endswith("-A")} or rows
    if not rows:
        return None
    enabled = tube.findtext("instrument_settings/compensation_enabled") != "false"
    spillover = np.linalg.inv(np.array(list(rows.values())).T) if enabled else np.eye(len(rows))
    return Matrix(tuple(rows), tuple(rows), tuple(map(tuple, spillover.tolist())))


def _gate(element: Element, tube: Element, log_decades: float, sample: Sample) -> Gate:
    identity, name = _identity(element.attrib["fullname"]), element.findtext("name", "")
    parent, kind = _identity(element.findtext("parent")) or ROOT, element.get("type", "").partition("_")[0]
    if kind in ("AND", "OR", "NOT"):
        child(element, "input")
        operands = tuple((_identity(each.text), kind == "NOT") for each in element.findall("input"))
        return Gate(identity, name, parent, Boolean("or" if kind == "OR" else "and", operands))
    if (region := element.find("region")) is None:
        raise Unsupported(f"MedSeg cannot read Diva's {kind} gates")
    dimensions, columns = [], []
    for axis in "x" if region.get("type") == "INTERVAL_REGION" else "xy":
        channel = region.attrib[f"{axis}parm"]
        stored = np.array([number(point.get(axis)) for point in region.iter("point")])
        if markers.canonical(channel) == markers.TIME:
            scale, places = Scale(), stored * (sample.time_step or 1)
        else:
            scale, places = _placed(element, axis, stored, log_decades)
        labels = {each.get("name"): each.findtext("label", "") for each in tube.findall("labels/fl")}
        dimensions.append(Dimension(channel, scale, "sample", labels.get(channel.rpartition("-")[0], "")))
        columns.append(places.tolist())
    shape: Shape
    if region.get("type") in ("INTERVAL_REGION", "RECTANGLE_REGION"):
        shape = Box(tuple((min(places), max(places)) for places in columns))
    else:
        shape = polygon(list(zip(*columns, strict=True)))
    return Gate(identity, name, parent, shape, tuple(dimensions))


def _placed(element: Element, axis: str, stored: np.ndarray, log_decades: float) -> tuple[Scale, np.ndarray]:
    if element.findtext(f"is_{axis}_parameter_log") != "true":
        return Scale("linear", _TOP), stored / _TOP
    if element.findtext(f"is_{axis}_parameter_scaled") != "true":
        places = (stored - math.log10(_TOP)) / log_decades + 1
        return Scale("log", _TOP, 0, log_decades, bounds=(0.0, None)), places
    below = max(number(element.findtext(f"{axis}_parameter_scale_value")), 1)
    width = min(max((_DECADES - math.log10(_TOP / below)) / 2, 0), _DECADES / 2)
    return Scale("logicle", _TOP, width, _DECADES, bounds=(0.0, None)), stored / _SCALED_UNITS


def _agrees(imported: Imported, gates: list[Gate], checked: list[str], sample: Sample) -> bool:
    """Whether these gates give Diva's own counts."""
    found = populations_of(gates, Panel(sample, compensation.choose(sample, True, {"": imported.matrix})))
    return all(
        found[key].step
        and math.isclose(
            members(sample, found[key].step).sum(), imported.counts[key], rel_tol=0.02, abs_tol=5
        )
        for key in checked
    )


def _undo_exchanged_pulses(imported: Imported, sample: Sample) -> None:
    """Some Diva exports store height under the name of width. Diva's own counts reveal it."""

    def exchanged(dimension: Dimension) -> Dimension:
        other = _PULSE.sub(lambda match: "-W" if match[0] == "-H" else "-H", dimension.channel)
        return replace(dimension, channel=other) if other in sample.rows else dimension

    other = [replace(gate, dimensions=tuple(map(exchanged, gate.dimensions))) for gate in imported.gates]
    changed = [new for old, new in zip(imported.gates, other, strict=True) if old != new]
    checked = [gate.id for gate in changed if gate.id in imported.counts]
    if (
        checked
        and not _agrees(imported, imported.gates, checked, sample)
        and _agrees(imported, other, checked, sample)
    ):
        imported.gates = other
        imported.warnings.append(
            "Diva's counts show that the file has its height (-H) and width (-W) columns exchanged. "
            f"The other column is used for: {', '.join(gate.name for gate in changed)}."
        )
