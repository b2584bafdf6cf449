"""A gate tree fitted to one sample's channels, and the events of each population."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.figure import SERIES
from medseg_gui.modalities.cytometry.gating.compensation import (
    COMPENSATED_PREFIX,
    Compensation,
    problem_with,
    settled,
)
from medseg_gui.modalities.cytometry.gating.gates import (
    DRAWN_PREFIX,
    ROOT,
    Boolean,
    Dimension,
    Gate,
    Matrix,
    Step,
)
from medseg_gui.modalities.cytometry.gating.pipeline import values_of
from medseg_gui.modalities.cytometry.markers import canonical
from medseg_gui.modalities.cytometry.sample import Sample, distinct

COLOURS = (*SERIES[:7], "#e0245e", "#00c2c7", "#79b829", "#1f4fbf", "#ff9d3c")
UNGATED = SERIES[-1]
NEEDS_CONFIRMING = "confirm it with “Other fluorochromes”"
_DEEPEST = 100


class Misfit(Exception):
    """Why a gate cannot be applied to a sample."""


@dataclass(frozen=True)
class Population:
    gate: Gate
    path: str
    colour: str
    step: Step | None
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Panel:
    """Finds the channel and the matrix that a dimension means in one sample."""

    sample: Sample
    compensation: Compensation
    other_fluorochromes: bool = False

    def fit(self, dimension: Dimension) -> Dimension:
        own, compensation = dimension.matrix, self.compensation
        if isinstance(own, Matrix) and dimension.channel in own.dyes:
            if problem := problem_with(own, self.sample):
                raise Misfit(f"its matrix {problem}")
            if compensation.enabled:
                return dimension
            detector = own.detectors[int(np.argmax(own.rows[own.dyes.index(dimension.channel)]))]
            dimension = replace(dimension, channel=detector)
        name, ratio = self._channel(dimension), dimension.ratio
        if ratio:
            ratio = replace(ratio, divisor=self._channel(Dimension(ratio.divisor)))
        wanted = own == "sample" or dimension.channel == COMPENSATED_PREFIX + name
        matrix = compensation.matrix if wanted else None
        fitted = settled(replace(dimension, channel=name, ratio=ratio, marker=""), matrix)
        if fitted.matrix != "none" and compensation.problem:
            raise Misfit(f"{compensation.source} {compensation.problem}")
        return fitted

    def dimension(self, name: str) -> Dimension:
        """For a new gate or plot."""
        return Dimension(name, marker=self.sample.channel(name).marker)

    def values(self, name: str) -> Array:
        return values_of(self.sample, settled(Dimension(name), self.compensation.applied))

    def _channel(self, dimension: Dimension) -> str:
        sample, name, marker = self.sample, dimension.channel, dimension.marker
        spellings = [name, name.removeprefix(COMPENSATED_PREFIX), name.replace("_", "/")]
        spellings += [COMPENSATED_PREFIX + name] * (dimension.matrix == "sample")
        named = next((sample.channel(each) for each in spellings if each in sample.rows), None)
        if named and (not (marker and named.is_fluorescence) or named.key == canonical(marker)):
            return named.name
        if marked := sample.measuring(marker or name):
            if marker and marked.is_fluorescence and not self.other_fluorochromes:
                raise Misfit(f"{marker} is on {marked.name} here, not on {name}: {NEEDS_CONFIRMING}")
            return marked.name
        if named and not named.marker:
            return named.name
        raise Misfit(f"the sample lacks {f'{marker} ({name})' if marker else f'the channel {name}'}")


class _Steps:
    """Fits each gate once. A recursive closure or a kept exception would hold the sample in a cycle."""

    def __init__(self, gates: Mapping[str, Gate], panel: Panel) -> None:
        self._gates, self._panel = gates, panel
        self._fitted: dict[str, Step | str] = {}

    def of(self, identity: str, trail: tuple[str, ...] = ()) -> Step:
        if identity not in self._gates:
            raise Misfit("it refers to a gate that is not there")
        if identity in trail or len(trail) > _DEEPEST:
            raise Misfit(f"it depends on itself, or on a chain of more than {_DEEPEST} gates")
        if identity not in self._fitted:
            try:
                self._fitted[identity] = self._fit(self._gates[identity], (*trail, identity))
            except Misfit as misfit:
                self._fitted[identity] = str(misfit)
        if isinstance(known := self._fitted[identity], str):
            raise Misfit(known)
        return known

    def _fit(self, gate: Gate, trail: tuple[str, ...]) -> Step:
        operands = gate.shape.operands if isinstance(gate.shape, Boolean) else ()
        parent = self.of(gate.parent, trail) if gate.parent else None
        others = tuple(self.of(operand, trail) for operand, _ in operands)
        return Step(gate.shape, tuple(map(self._panel.fit, gate.dimensions)), gate.outside, parent, others)


def populations_of(
    gates: Sequence[Gate], panel: Panel, colours: Mapping[str, str] | None = None
) -> dict[str, Population]:
    """By id, with each gate's descendants straight after it."""
    colours = colours or colours_of(gates)
    steps = _Steps({gate.id: gate for gate in gates}, panel)
    found: dict[str, Population] = {}
    for gate, path in _in_order(gates):
        colour = colours.get(gate.id, UNGATED)
        try:
            found[gate.id] = Population(gate, path, colour, steps.of(gate.id))
        except Misfit as misfit:
            found[gate.id] = Population(gate, path, colour, None, str(misfit))
    return found


def colours_of(gates: Sequence[Gate]) -> dict[str, str]:
    """In the order of their making, so that no later gate changes one."""
    given = [gate.id for gate in gates if not (gate.is_automatic or gate.is_drawn)]
    numbers = {identity: number for number, identity in enumerate(given)}
    numbers |= {
        gate.id: len(given) + int(drawn) - 1
        for gate in gates
        if (drawn := gate.id.removeprefix(DRAWN_PREFIX)).isdecimal() and gate.is_drawn
    }
    return {identity: COLOURS[number % len(COLOURS)] for identity, number in numbers.items()}


def lineage(populations: Mapping[str, Population], identity: str) -> list[str]:
    """A population's id and those of its ancestors, up to and with the root."""
    found = [identity]
    while found[-1] in populations and populations[found[-1]].gate.parent not in found:
        found.append(populations[found[-1]].gate.parent)
    return found


def named(populations: Mapping[str, Population], name: str) -> Population:
    """By path, or by a name that only one has."""
    every = populations.values()
    found = [each for each in every if name in (each.path, each.gate.id)] or [
        each for each in every if each.gate.name.casefold() == name.strip().casefold()
    ]
    if len(found) != 1:
        paths = ", ".join(each.path for each in found or every) or "none"
        cause = "Several gates are" if found else "No gate is"
        raise UserError(f'{cause} called "{name}". Give one of these paths: {paths}.')
    if found[0].problem:
        raise UserError(f'The gate "{found[0].gate.name}" cannot be applied: {found[0].problem}.')
    return found[0]


def _in_order(gates: Sequence[Gate]) -> Iterator[tuple[Gate, str]]:
    """Depth first, each with a path that no other has. Gates cut off from the root come last."""
    children: dict[str, list[Gate]] = {}
    for gate in gates:
        children.setdefault(gate.parent, []).append(gate)

    def below(parent: str, prefix: str) -> list[tuple[Gate, str]]:
        return [(gate, prefix + gate.name) for gate in reversed(children.pop(parent, []))]

    waiting, ordered = below(ROOT, ""), []
    while waiting:
        ordered.append(waiting.pop())
        waiting += below(ordered[-1][0].id, f"{ordered[-1][1]}/")
    ordered += [(gate, gate.name) for rest in children.values() for gate in rest]
    return zip((gate for gate, _ in ordered), distinct([path for _, path in ordered]), strict=True)
