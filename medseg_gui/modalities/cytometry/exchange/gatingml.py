"""Reads Gating-ML 2.0."""

from xml.etree.ElementTree import Element

import numpy as np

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

SCALE_TAGS = {
    "linear": "flin",
    "log": "flog",
    "arcsinh": "fasinh",
    "logicle": "logicle",
    "hyperlog": "hyperlog",
}


def read(root: Element) -> Imported:
    imported = Imported("Gating-ML")
    definitions = {
        each.get("id", ""): each for each in root if each.tag in ("transformation", "spectrumMatrix")
    }
    for element in root:
        if element.tag.endswith("Gate"):
            with imported.attempting(_name(element)):
                imported.gates += _gates(element, definitions)
    return imported


def _name(element: Element) -> str:
    own = element.get("name") or element.findtext("custom_info//name") or ""
    return own.strip() or element.get("id", "a gate without an id")


def _gates(element: Element, definitions: dict[str, Element]) -> list[Gate]:
    identity, parent = element.attrib["id"], element.get("parent_id", ROOT)
    if element.tag == "QuadrantGate":
        dividers = {each.attrib["id"]: each for each in element.findall("divider")}
        return [
            _quadrant(each, dividers, identity, parent, definitions) for each in element.findall("Quadrant")
        ]
    dimensions = tuple(_dimension(each, definitions) for each in element.findall("dimension"))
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
