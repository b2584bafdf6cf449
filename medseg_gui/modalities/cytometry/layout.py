"""How a panel is shown and reported, as immutable values that workspaces and templates store."""

from typing import Literal

from medseg_gui.modalities.cytometry.gating.gates import ROOT, Dimension, Plot, Value

Style = Literal["pseudocolour", "contours", "dots"]
StatisticKind = Literal["percent", "count", "ratio", "concentration", "median", "cv"]
Span = tuple[float, float]


class Statistic(Value, frozen=True):
    """A number to report, with the laboratory's reference range."""

    name: str
    kind: StatisticKind
    populations: tuple[str, ...]
    """Their counts are added."""
    of: str = ROOT
    """The whole of a percentage, or the divisor of a ratio."""
    channel: Dimension | None = None
    low: float | None = None
    high: float | None = None


class Following(Value, frozen=True):
    """A gate that moves with its population, which had this centre on the gate's scales."""

    gate: str
    centre: tuple[float, ...]


class PanelLayout(Value, frozen=True):
    style: Style = "pseudocolour"
    order: tuple[Plot, ...] = ()
    closed: tuple[Plot, ...] = ()
    zooms: tuple[tuple[Plot, tuple[Span, ...]], ...] = ()
    """For each axis, the values at its two ends."""
    colours: tuple[tuple[str, str], ...] = ()
    following: tuple[Following, ...] = ()
    statistics: tuple[Statistic, ...] = ()
    title: str = ""
    report_plots: bool = True
    report_populations: bool = True
