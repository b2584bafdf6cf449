"""Gates, scales and matrices as immutable values, which workspaces store as they are."""

from typing import Literal

from msgspec import Struct

Point = tuple[float, float]
Rows = tuple[tuple[float, ...], ...]
Interval = tuple[float | None, float | None]

ON_AXIS = (0.0, 1.0)
"""Bounds under which an event that is off the scale is gated where it is drawn: on the edge."""
ROOT = ""
"""The parent of the top gates: all events."""
AUTOMATIC_PREFIX, DRAWN_PREFIX = "auto:", "drawn:"
STEADY, UNSTABLE_PREFIX = AUTOMATIC_PREFIX + "steady", AUTOMATIC_PREFIX + "unstable:"
"""The time gate, and the stretches that it leaves out."""


class Value(Struct, frozen=True, cache_hash=True, omit_defaults=True):
    pass


class Scale(Value, frozen=True):
    """A Gating-ML transformation by its T, W, M and A, or FlowJo's biex. The default changes nothing."""

    kind: Literal["linear", "log", "logicle", "arcsinh", "hyperlog", "biex"] = "linear"
    top: float = 1
    width: float = 0
    decades: float = 4.5
    extra: float = 0
    bounds: Interval = (None, None)
    """Events beyond these places count as lying on them."""


class Matrix(Value, frozen=True):
    """Spillover: a row for each dye, a column for each detector."""

    detectors: tuple[str, ...]
    dyes: tuple[str, ...]
    rows: Rows


class Ratio(Value, frozen=True):
    """factor × (channel − above) / (divisor − below)."""

    divisor: str
    factor: float = 1
    above: float = 0
    below: float = 0


class Dimension(Value, frozen=True):
    channel: str
    scale: Scale = Scale()
    matrix: Matrix | Literal["sample", "none"] = "sample"
    """"sample" is whichever matrix applies to the sample."""
    marker: str = ""
    ratio: Ratio | None = None


class Box(Value, frozen=True, tag=True):
    """A range, rectangle or quadrant. Each interval includes its start but not its end; None is open."""

    intervals: tuple[Interval, ...]


class Polygon(Value, frozen=True, tag=True):
    points: tuple[Point, ...]


class Ellipsoid(Value, frozen=True, tag=True):
    """Everything within a Mahalanobis distance of 1."""

    centre: tuple[float, ...]
    covariance: Rows


class Boolean(Value, frozen=True, tag=True):
    operator: Literal["and", "or"]
    operands: tuple[tuple[str, bool], ...]
    """Each gate's id, and whether it is negated."""


Shape = Box | Polygon | Ellipsoid | Boolean


class Gate(Value, frozen=True):
    """The shape lies on the scales of its own dimensions, so no change of display can move it."""

    id: str
    name: str
    parent: str
    shape: Shape
    dimensions: tuple[Dimension, ...] = ()
    outside: bool = False
    quadrants: str = ""
    """Shared by the boxes of one quadrant gate, which move together."""

    @property
    def is_drawn(self) -> bool:
        return self.id.startswith(DRAWN_PREFIX)

    @property
    def is_automatic(self) -> bool:
        return self.id.startswith(AUTOMATIC_PREFIX)


class Step(Value, frozen=True):
    """All that a population's events depend on, and so its key in the cache."""

    shape: Shape
    dimensions: tuple[Dimension, ...]
    outside: bool
    parent: "Step | None"
    operands: "tuple[Step, ...]"


class Plot(Value, frozen=True):
    """A population on one axis, as a histogram, or on two. The axes' scales are left out."""

    population: str
    axes: tuple[Dimension, ...]
