"""A figure as plain data. `widgets/plots/figure_painter.py` draws it for the screen, PNG, SVG and PDF.

A colour is `#rrggbb`, or "ink" or "muted", which follow the theme.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from medseg_gui.core.arrays import Array

# Okabe and Ito's colours, which colour-blind eyes tell apart.
AUTOMATIC = "#2b9fe0"
USER = "#e69f00"
AGREED = "#009e73"
DISPUTED = "#cc79a7"
SERIES = ("#2b9fe0", "#d55e00", "#009e73", "#cc79a7", "#c9b400", "#7b68c8", "#8c6d46", "#7f8c99")

Numbers = Array | Sequence[float]


@dataclass(frozen=True, eq=False)
class Line:
    """NaN breaks the line."""

    x: Numbers
    y: Numbers
    colour: str = AUTOMATIC
    label: str = ""
    width: float = 1.4
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    x: Numbers
    y: Numbers
    colour: str = AUTOMATIC
    label: str = ""
    size: float = 4
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Band:
    """The area between two curves."""

    x: Numbers
    low: Numbers
    high: Numbers
    colour: str = AUTOMATIC
    label: str = ""
    opacity: float = 0.25


@dataclass(frozen=True, eq=False)
class Boxes:
    """Rectangles: the bars of a histogram, the tiles of a mosaic."""

    left: Numbers
    right: Numbers
    bottom: Numbers
    top: Numbers
    colour: str = AUTOMATIC
    label: str = ""
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Picture:
    """RGB or RGBA bytes, or values shown through a colour map, where NaN is clear.

    Row 0 lies at the first y of `extent`, which is (x0, x1, y0, y1) and by default the pixel grid.
    """

    values: Array
    extent: tuple[float, float, float, float] | None = None
    colour_map: str = "grey"
    limits: tuple[float, float] | None = None
    scale: str = ""
    """Name and unit of the colour scale. Without them no scale is drawn."""
    smooth: bool = False

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return self.extent or (0, self.values.shape[1], 0, self.values.shape[0])


@dataclass(frozen=True)
class Rule:
    """A line across the whole plot at one x or one y."""

    x: float | None = None
    y: float | None = None
    colour: str = "muted"
    label: str = ""
    dashed: bool = True


@dataclass(frozen=True)
class Text:
    """Centred on its position."""

    x: float
    y: float
    text: str
    colour: str = "ink"
    backed: bool = False
    """Whether it has a veil behind it, to be read over a picture."""


Layer = Line | Points | Band | Boxes | Picture | Rule | Text


@dataclass(frozen=True)
class Axis:
    """Always linear. For another scale, transform the values and give the ticks."""

    label: str = ""
    unit: str = ""
    limits: tuple[float, float] | None = None
    ticks: Sequence[tuple[float, str]] | None = None
    """Positions with their text; empty text makes a minor tick."""
    inverted: bool = False

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    caption: str = ""
    equal_scales: bool = False
    columns: int = 1
    """How many figures of this size share a row of a page."""
    aspect: float = 0.4
    """Height over width on a page."""


def picture_figure(
    title: str, picture: Picture, *layers: Layer, caption: str = "", columns: int = 2, axes: bool = True
) -> Figure:
    """A picture the right way up, with pixel axes or none, and anything drawn over it."""
    left, right, top, bottom = picture.bounds
    x = Axis("x", "px", (left, right)) if axes else Axis(limits=(left, right), ticks=())
    y = Axis("y", "px", (top, bottom), None, True) if axes else Axis("", "", (top, bottom), (), True)
    aspect = min(max((bottom - top) / (right - left) * (0.85 if axes else 1.15), 0.45), 1.15)
    return Figure(title, x, y, (picture, *layers), caption, True, columns, aspect)
