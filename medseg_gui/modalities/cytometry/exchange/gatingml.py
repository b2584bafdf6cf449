"""Reads Gating-ML 2.0."""

import re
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
from medseg_gui.modalities.cytometry.gating.gates import (
    ROOT,
    Boolean,
    Box,
    Dimension,
    Ellipsoid,
    Gate,
    Matrix,
    Ratio,
    Scale,
    Shape,
)
from medseg_gui.modalities.cytometry.sample import Sample

SCALE_TAGS = {
    "linear": "flin",
    "log": "flog",
    "arcsinh": "fasinh",
    "logicle": "logicle",
    "hyperlog": "hyperlog",
}


_NAME = re.compile(r"(?i)((gate|population)[_-]?)?name|label")


def read(root: Element, sample: Sample) -> Imported:
    imported = Imported("Gating-ML")
    definitions = {
        each.get("id", ""): each for each in root if each.tag in ("transformation", "spectrumMatrix")
    }
    elements = [each for each in root if each.tag.endswith("Gate")]
    for element in _tailored(elements, sample):
        with imported.attempting(_name(element)):
            imported.gates += _gates(element, definitions)
    sets = {each.get("id", "") for each in elements if each.find("custom_info/cytobank") is not None}
    imported.gates = [_nested(gate, imported.gates) if gate.id in sets else gate for gate in imported.gates]
    return imported


def _name(element: Element) -> str:
    """The standard has no names, so each program keeps them somewhere in `custom_info`."""
    notes = [note for info in element.findall("custom_info") for note in info.iter()]
    found = [note.text for note in notes if _NAME.fullmatch(note.tag)]
    found += [text for note in (element, *notes) for key, text in note.items() if _NAME.fullmatch(key)]
    return next(
        (text.strip() for text in found if text and text.strip()), element.get("id", "a gate without an id")
    )


def _tailored(elements: list[Element], sample: Sample) -> list[Element]:
    """Cytobank repeats a gate for each file that it was adjusted for. This file's shape is used."""

    def note(element: Element, tag: str) -> str:
        return element.findtext(f"custom_info/cytobank/{tag}", "").strip()

    names = {sample.path.name, sample.keywords.get("$FIL") or "/"}
    own = {note(each, "gate_id"): each for each in elements if note(each, "fcs_file_filename") in names}
    kept = []
    for general in (each for each in elements if not note(each, "fcs_file_filename")):
        shaped = own.get(note(general, "gate_id"), general)
        kept.append(Element(shaped.tag, general.attrib))
        kept[-1].extend(shaped)
    return kept


def _nested(population: Gate, gates: list[Gate]) -> Gate:
    """Cytobank writes a population as all the gates above it. Its parent has the most of them, but fewer."""

    def parts(gate: Gate) -> set[tuple[str, bool]]:
        joined = isinstance(gate.shape, Boolean) and gate.shape.operator == "and"
        return set(gate.shape.operands) if joined and isinstance(gate.shape, Boolean) else {(gate.id, False)}

    above = [gate for gate in gates if parts(gate) < parts(population)]
    parent = max(above, key=lambda gate: (len(parts(gate)), isinstance(gate.shape, Boolean)), default=None)
    return replace(population, parent=parent.id) if parent and not population.parent else population


def _gates(element: Element, definitions: dict[str, Element]) -> list[Gate]:
    identity, parent = element.attrib["id"], element.get("parent_id", ROOT)
    if element.tag == "QuadrantGate":
        dividers = {each.attrib["id"]: each for each in element.findall("divider")}
        return [
            _quadrant(each, dividers, identity, parent, definitions) for each in element.findall("Quadrant")
        ]
    dimensions = tuple(_dimension(each, definitions) for each in element.findall("dimension"))
    marked = {each.get("channel"): each.text or "" for each in element.findall("custom_info/marker")}
    dimensions = tuple(replace(each, marker=marked.get(each.channel, each.marker)) for each in dimensions)
    shape = _shape(element, len(dimensions))
    outside = element.get("eventsInside") == "0"
    return [Gate(identity, _name(element), parent, shape, dimensions, outside)]


def _shape(element: Element, dimensions: int) -> Shape:
    match element.tag:
        case "RectangleGate" if dimensions:
            return Box(tuple(interval(each.attrib) for each in element.findall("dimension")))
        case "PolygonGate" if dimensions == 2:
            return polygon([numbers(vertex) for vertex in element.findall("vertex")])
        case "EllipsoidGate":
            size = number(child(element, "distanceSquare").get("value"))
            rows = size * np.array([numbers(row) for row in element.findall("covarianceMatrix/row")])
            centre = numbers(child(element, "mean"))
            if rows.shape != (dimensions, len(centre)) or np.linalg.det(rows) == 0:
                raise Unsupported("its covariance describes no ellipsoid")
            return Ellipsoid(centre, tuple(map(tuple, rows.tolist())))
        case "BooleanGate":
            operation = [each for each in element if each.tag in ("and", "or", "not")].pop()
            operands = tuple(
                (
                    each.attrib["ref"],
                    (each.get("use-as-complement") in ("true", "1")) != (operation.tag == "not"),
                )
                for each in operation.findall("gateReference")
            )
            if operands:
                return Boolean("or" if operation.tag == "or" else "and", operands)
    raise Unsupported(f"MedSeg cannot read this {element.tag}")


def _quadrant(
    element: Element, dividers: dict[str, Element], group: str, parent: str, definitions: dict[str, Element]
) -> Gate:
    dimensions, intervals = [], []
    for position in [child(element, "position"), *element.findall("position")[1:]]:
        divider, at = dividers[position.attrib["divider_ref"]], number(position.get("location"))
        cuts = [number(value.text) for value in divider.findall("value")]
        below, above = [cut for cut in cuts if cut <= at], [cut for cut in cuts if cut > at]
        dimensions.append(_dimension(divider, definitions))
        intervals.append((max(below, default=None), min(above, default=None)))
    shape = Box(tuple(intervals))
    return Gate(element.attrib["id"], _name(element), parent, shape, tuple(dimensions), quadrants=group)


def _dimension(element: Element, definitions: dict[str, Element]) -> Dimension:
    scale, ratio = Scale(), None
    if reference := element.get("transformation-ref"):
        scale = _scale(definitions[reference])
    if (derived := element.find("new-dimension")) is None:
        name = child(element, "fcs-dimension").attrib["name"]
    else:
        definition = child(definitions[derived.attrib["transformation-ref"]], "fratio")
        name, divisor = _names(definition)
        ratio = Ratio(divisor, *(number(definition.get(letter)) for letter in "ABC"))
    marker = element.findtext("custom_info/marker", "")
    match element.get("compensation-ref", "uncompensated"):
        case "FCS":
            return Dimension(name, scale, "sample", marker, ratio)
        case "uncompensated":
            return Dimension(name, scale, "none", marker, ratio)
        case reference:
            return Dimension(name, scale, _matrix(definitions[reference]), marker, ratio)


def _scale(element: Element) -> Scale:
    for kind, tag in SCALE_TAGS.items():
        if (found := element.find(tag)) is not None:
            defaults = {"T": "", "W": "0", "M": "4.5", "A": "0"}
            top, width, decades, extra = (number(found.get(*item)) for item in defaults.items())
            bounds = interval(element.attrib, "boundMin", "boundMax")
            return checked(Scale(kind, top, width, decades, extra, bounds))  # type: ignore[arg-type]
    raise Unsupported("its transformation is not one of Gating-ML 2.0")


def _matrix(element: Element) -> Matrix:
    dyes, detectors = (_names(child(element, tag)) for tag in ("fluorochromes", "detectors"))
    rows = np.array([numbers(row) for row in element.findall("spectrum")])
    if element.get("matrix-inverted-already") in ("true", "1"):
        rows = np.linalg.pinv(rows)
    return Matrix(detectors, dyes, tuple(map(tuple, rows.reshape(len(dyes), len(detectors)).tolist())))


def _names(element: Element) -> tuple[str, ...]:
    return tuple(each.attrib["name"] for each in element.findall("fcs-dimension"))
