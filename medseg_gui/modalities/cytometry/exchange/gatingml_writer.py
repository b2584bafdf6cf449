"""Writes a sample's gates as Gating-ML 2.0, with the matrix that they were counted under."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from msgspec.structs import replace

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.exchange.gatingml import SCALE_TAGS
from medseg_gui.modalities.cytometry.gating.compensation import COMPENSATED_PREFIX, choose
from medseg_gui.modalities.cytometry.gating.gates import (
    Boolean,
    Box,
    Dimension,
    Ellipsoid,
    Gate,
    Matrix,
    Polygon,
    Scale,
)
from medseg_gui.modalities.cytometry.gating.populations import Panel
from medseg_gui.modalities.cytometry.gating.scales import bounded
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.plots import outlines
from medseg_gui.modalities.cytometry.sample import distinct

_SPACES = {"gating": "gating", "transforms": "transformations", "data-type": "datatypes"}
_LETTERS = {"linear": "TA", "log": "TM", "arcsinh": "TMA", "logicle": "TWMA", "hyperlog": "TWMA"}
_FAR = 2  # Lengths of an axis: beyond any event.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_gatingml(tree: GateTree, path: Path) -> None:
    tree = _under_own_matrix(tree)
    document = _Document(tree)
    for population in tree.populations.values():
        document.add(population.gate, population.step.dimensions if population.step else None)
    indent(document.root)
    ElementTree(document.root).write(path, "utf-8", xml_declaration=True)


def _under_own_matrix(tree: GateTree) -> GateTree:
    """A workspace's matrix is one tube's. The file's own is named instead, if it gives the same events."""
    sample, applied = tree.sample, tree.panel.compensation.applied
    if not (applied and sample.matrix and applied == tree.imported.matrix != sample.matrix):
        return tree
    panel = Panel(sample, choose(sample, True, {}), tree.panel.other_fluorochromes)
    own = GateTree.of(tree.gates, panel, tree.imported, Progress())
    same = own.counts == tree.counts and all(
        (own.members(key) == tree.members(key)).all() for key in tree.counts
    )
    return own if same else tree


class _Document:
    def __init__(self, tree: GateTree) -> None:
        spaces = {f"xmlns:{k}": f"http://www.isac-net.org/std/Gating-ML/v2.0/{v}" for k, v in _SPACES.items()}
        self.root, self._sample = Element("gating:Gating-ML", spaces), tree.sample
        SubElement(_add(self.root, "data-type:custom_info"), "program").text = "MedSeg"
        spelt = distinct([_identifier(gate.name) for gate in tree.gates])
        self._ids = {
            gate.id: re.sub(r" \((\d+)\)", r"·\1", s) for gate, s in zip(tree.gates, spelt, strict=True)
        }
        self._defined: dict[object, str] = {}

    def add(self, gate: Gate, fitted: tuple[Dimension, ...] | None) -> None:
        """Gating-ML has no outside of a gate, so that becomes the gate and its negation."""
        identity = self._ids[gate.id]
        if gate.outside:
            self._ids[inner := f"{gate.id}·inside"] = f"{identity}·inside"
            self.add(replace(gate, id=inner, name=f"{gate.name} (inside)", outside=False), fitted)
            gate, fitted = replace(gate, shape=Boolean("and", ((inner, True),)), dimensions=()), None
        gate = _past_bounds(_without_biex(replace(gate, dimensions=fitted or gate.dimensions)))
        tags = {Box: "Rectangle", Polygon: "Polygon", Ellipsoid: "Ellipsoid", Boolean: "Boolean"}
        parent = self._ids.get(gate.parent, _identifier(gate.parent)) if gate.parent else None
        element = _add(self.root, f"gating:{tags[type(gate.shape)]}Gate", id=identity, parent_id=parent)
        SubElement(_add(element, "data-type:custom_info"), "name").text = _NOT_XML.sub("", gate.name)
        for index, dimension in enumerate(gate.dimensions):
            low, high = gate.shape.intervals[index] if isinstance(gate.shape, Box) else (None, None)
            unbounded = isinstance(gate.shape, Box) and low is high is None
            self._dimension(element, dimension, -1e30 if unbounded else low, high)
        match gate.shape:
            case Polygon(points):
                for point in points:
                    _values(_add(element, "gating:vertex"), "gating:coordinate", point)
            case Ellipsoid(centre, covariance):
                _values(_add(element, "gating:mean"), "gating:coordinate", centre)
                rows = _add(element, "gating:covarianceMatrix")
                for row in covariance:
                    _values(_add(rows, "gating:row"), "gating:entry", row)
                _values(element, "gating:distanceSquare", (1,))
            case Boolean(operator, operands):
                tag: str = operator
                if operator == "and":  # The parent goes without saying, and FlowKit fails on it.
                    operands = tuple(each for each in operands if each != (gate.parent, False)) or operands
                if len(operands) == 1:
                    tag, operands = (
                        ("not", ((operands[0][0], False),)) if operands[0][1] else (tag, operands * 2)
                    )
                operation = _add(element, f"gating:{tag}")
                for operand, negated in operands:
                    reference = self._ids.get(operand, _identifier(operand))
                    _add(operation, "gating:gateReference", ref=reference, use_as_complement=negated or None)

    def _dimension(self, gate: Element, dimension: Dimension, low: float | None, high: float | None) -> None:
        matrix, names = (
            dimension.matrix,
            [dimension.channel, *([dimension.ratio.divisor] if dimension.ratio else [])],
        )
        reference = "FCS" if matrix in ("sample", self._sample.matrix) else "uncompensated"
        if isinstance(matrix, Matrix) and reference != "FCS":
            reference = self._matrix(matrix)
            names = [_dye(name, matrix) for name in names]
        scale = None if dimension.scale == Scale() else self._scale(dimension.scale)
        element = _add(
            gate, "gating:dimension", compensation_ref=reference, transformation_ref=scale, min=low, max=high
        )
        known = dimension.channel in self._sample.rows and not dimension.marker
        if marker := self._sample.channel(dimension.channel).marker if known else dimension.marker:
            SubElement(gate[0], "marker", channel=_NOT_XML.sub("", names[0])).text = _NOT_XML.sub("", marker)
        if ratio := dimension.ratio:
            identity, definition = self._define(object(), "transformation")
            _channels(
                _add(definition, "transforms:fratio", A=ratio.factor, B=ratio.above, C=ratio.below), names
            )
            _add(element, "data-type:new-dimension", transformation_ref=identity)
        else:
            _channels(element, names)

    def _scale(self, scale: Scale) -> str:
        if scale not in self._defined:
            _, definition = self._define(
                scale, "transformation", boundMin=scale.bounds[0], boundMax=scale.bounds[1]
            )
            numbers = {"T": scale.top, "W": scale.width, "M": scale.decades, "A": scale.extra}
            _add(
                definition,
                f"transforms:{SCALE_TAGS[scale.kind]}",
                **{k: numbers[k] for k in _LETTERS[scale.kind]},
            )
        return self._defined[scale]

    def _matrix(self, matrix: Matrix) -> str:
        if matrix not in self._defined:
            _, definition = self._define(matrix, "spectrumMatrix")
            _channels(
                _add(definition, "transforms:fluorochromes"), [_dye(dye, matrix) for dye in matrix.dyes]
            )
            _channels(_add(definition, "transforms:detectors"), list(matrix.detectors))
            for row in matrix.rows:
                spectrum = _add(definition, "transforms:spectrum")
                for value in row:
                    _add(spectrum, "transforms:coefficient", value=value)
        return self._defined[matrix]

    def _define(self, key: object, tag: str, **attributes: object) -> tuple[str, Element]:
        identity = self._defined[key] = f"{tag}·{len(self._defined) + 1}"
        return identity, _add(self.root, f"transforms:{tag}", id=identity, **attributes)


def _without_biex(gate: Gate) -> Gate:
    """Gating-ML lacks FlowJo's biex, so such a gate is traced finely on the nearest logicle."""
    if all(dimension.scale.kind != "biex" for dimension in gate.dimensions):
        return gate
    scales = []
    for scale in (dimension.scale for dimension in gate.dimensions):
        if scale.kind == "biex":
            logicle = Scale("logicle", scale.top, min(scale.width / 2, 2))
            low, high = outlines.carried([0, 1], scale, logicle).tolist()
            scale = replace(logicle, bounds=(low, high))
        scales.append(scale)
    dimensions = tuple(replace(d, scale=scale) for d, scale in zip(gate.dimensions, scales, strict=True))
    if isinstance(gate.shape, Box):
        return replace(gate, dimensions=dimensions, shape=Box(tuple(outlines.shown_intervals(gate, scales))))
    points = outlines.outline(gate, scales, fineness=48)[:-1]
    return replace(gate, dimensions=dimensions, shape=Polygon(tuple(map(tuple, points.tolist()))))


def _past_bounds(gate: Gate) -> Gate:
    """Some programs ignore a scale's bounds, so a gate that reaches one runs on past it."""
    shape, bounds = gate.shape, [dimension.scale.bounds for dimension in gate.dimensions]
    if isinstance(shape, Box):
        intervals = (
            (
                None if low is None or (floor is not None and low <= floor) else low,
                None if high is None or (ceiling is not None and high > ceiling) else high,
            )
            for (low, high), (floor, ceiling) in zip(shape.intervals, bounds, strict=True)
        )
        return replace(gate, shape=Box(tuple(intervals)))
    if isinstance(shape, Ellipsoid) and len(bounds) == 2:
        traced = outlines.outline(gate, [dimension.scale for dimension in gate.dimensions], fineness=120)[:-1]
        reached = any(
            (bounded(d.scale, traced[:, i]) != traced[:, i]).any() for i, d in enumerate(gate.dimensions)
        )
        shape = Polygon(tuple(map(tuple, traced.tolist()))) if reached else shape
    if not isinstance(shape, Polygon):
        return gate
    points = np.array(shape.points)
    for axis, ends in enumerate(bounds):
        for bound, outwards in zip(ends, (-1, 1), strict=True):
            if bound is not None:
                points = _run_out(points, axis, bound, outwards)
    return replace(gate, shape=Polygon(tuple(map(tuple, points.tolist()))))


def _run_out(points: Array, axis: int, bound: float, outwards: int) -> Array:
    """A polygon whose parts beyond one bound run straight out from where they cross it."""
    beyond, found = (points[:, axis] - bound) * outwards >= 0, []
    for index, (start, end) in enumerate(zip(points, np.roll(points, -1, axis=0), strict=True)):
        if not beyond[index]:
            found.append(start)
        if beyond[index] != beyond[(index + 1) % len(points)]:
            crossing = start + (end - start) * (bound - start[axis]) / (end[axis] - start[axis])
            far = crossing + np.eye(2)[axis] * outwards * _FAR
            found += [far, crossing] if beyond[index] else [crossing, far]
    return np.array(found) if found else points


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    """Attributes take the tag's namespace."""
    space = tag.partition(":")[0]
    spelt = {
        f"{space}:{key if key == 'parent_id' else key.replace('_', '-')}": "true"
        if value is True
        else str(value)
        for key, value in attributes.items()
        if value is not None
    }
    return SubElement(parent, tag, {key: _NOT_XML.sub("", value) for key, value in spelt.items()})


def _values(parent: Element, tag: str, values: tuple[float, ...]) -> None:
    for value in values:
        SubElement(parent, tag, {"data-type:value": str(value)})


def _channels(parent: Element, names: list[str]) -> None:
    for name in names:
        _add(parent, "data-type:fcs-dimension", name=name)


def _dye(name: str, matrix: Matrix) -> str:
    """Gating-ML wants a dye named apart from its detector."""
    return COMPENSATED_PREFIX + name if name in matrix.dyes and name in matrix.detectors else name


def _identifier(name: str) -> str:
    spelt = re.sub(r"[^A-Za-z0-9_.-]", "_", name)
    return spelt if re.match("[A-Za-z_]", spelt) else f"_{spelt}"
