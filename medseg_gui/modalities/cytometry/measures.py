"""The numbers that a laboratory reports, each against its reference range."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.errors import UserError
from medseg_gui.modalities.cytometry.gating.gates import STEADY
from medseg_gui.modalities.cytometry.gating.pipeline import values_of
from medseg_gui.modalities.cytometry.gating.populations import Misfit, lineage, named
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.layout import Statistic, StatisticKind
from medseg_gui.modalities.cytometry.settings import Settings

KINDS: dict[StatisticKind, tuple[str, str, int]] = {
    "percent": ("Per cent of an ancestor", "%", 1),
    "count": ("Count", "events", 0),
    "ratio": ("Ratio to another population", "", 2),
    "concentration": ("Cells per µL", "per µL", 0),
    "median": ("Median", "", 1),
    "cv": ("Robust CV", "%", 1),
}
"""Each one's title, unit and decimals."""
_FEWEST_BEADS = 100


class _Unknown(Exception):
    """Why the data gives no number."""


@dataclass(frozen=True)
class ReportedNumber:
    statistic: Statistic
    value: float | None
    problem: str = ""

    @property
    def unit(self) -> str:
        return KINDS[self.statistic.kind][1]

    @property
    def digits(self) -> int:
        """More for a small value, so that it never reads as zero."""
        usual = KINDS[self.statistic.kind][2]
        return max(usual, 1 - int(np.floor(np.log10(abs(self.value))))) if self.value else usual

    @property
    def flag(self) -> str:
        low, high = self.statistic.low, self.statistic.high
        if self.value is None:
            return ""
        return (
            "low"
            if low is not None and self.value < low
            else "high"
            if high is not None and self.value > high
            else ""
        )

    @property
    def reference(self) -> str:
        low, high = self.statistic.low, self.statistic.high
        if low is None:
            return "" if high is None else f"up to {high:g}"
        return f"from {low:g}" if high is None else f"{low:g} to {high:g}"


@dataclass(frozen=True)
class CountedVolume:
    """The specimen that the gated events came from."""

    microlitres: float | None = None
    problem: str = ""

    @classmethod
    def of(cls, tree: GateTree, settings: Settings) -> "CountedVolume":
        try:
            return cls() if settings.counting == "none" else cls(_microlitres(tree, settings))
        except (_Unknown, UserError) as reason:
            return cls(problem=str(reason).rstrip("."))

    def per_microlitre(self, count: int | None) -> float | None:
        return count / self.microlitres if self.microlitres and count is not None else None


def measure(tree: GateTree, volume: CountedVolume) -> tuple[ReportedNumber, ...]:
    def attempt(statistic: Statistic) -> ReportedNumber:
        try:
            return ReportedNumber(statistic, _value(statistic, tree, volume))
        except (_Unknown, Misfit, UserError) as reason:
            return ReportedNumber(statistic, None, str(reason).rstrip("."))

    return tuple(map(attempt, tree.layout.statistics))


def _value(statistic: Statistic, tree: GateTree, volume: CountedVolume) -> float:
    if not {*statistic.populations, statistic.of} <= tree.counts.keys():
        raise _Unknown("its gate is deleted, or does not fit this sample")
    count = sum(tree.counts[identity] for identity in statistic.populations)
    if statistic.kind == "count":
        return count
    if statistic.kind == "concentration":
        if (concentration := volume.per_microlitre(count)) is None:
            raise _Unknown(volume.problem or "choose “Cells per µL from”")
        return concentration
    if statistic.kind in ("percent", "ratio"):
        # What the time gate has dropped is no part of any whole.
        whole = statistic.of or (
            STEADY if STEADY in lineage(tree.populations, statistic.populations[0])[1:] else ""
        )
        if not tree.counts[whole]:
            raise _Unknown(f"{tree.name(whole)} holds no events")
        return (100 if statistic.kind == "percent" else 1) * count / tree.counts[whole]
    assert statistic.channel is not None
    values = values_of(tree.sample, tree.panel.fit(statistic.channel))[tree.members(statistic.populations[0])]
    if not len(values := values[~np.isnan(values)]):
        raise _Unknown("its gate holds no events")
    low, median, high = np.percentile(values, [15.87, 50, 84.13]).tolist()
    if statistic.kind == "cv" and median <= 0:
        raise _Unknown("a CV needs a median above zero")
    return float(median if statistic.kind == "median" else 100 * (high - low) / 2 / median)


def _microlitres(tree: GateTree, settings: Settings) -> float:
    """Of the specimen, that the gated events came from."""
    if settings.counting == "volume":
        text = tree.sample.keywords.get("$VOL", "")
        try:
            nanolitres = float(text)
        except ValueError:
            nanolitres = 0
        if not 0 < nanolitres < np.inf:
            raise _Unknown("the file has no volume ($VOL)")
        return nanolitres / 1000 / settings.dilution * _steady_share(tree)
    with_beads = settings.counting == "beads"
    if (known := settings.beads if with_beads else settings.blood_count) is None:
        raise _Unknown("give “Beads”" if with_beads else "give “Blood count”")
    gate = named(tree.populations, settings.counting_gate or ("Beads" if with_beads else "Lymphocytes")).gate
    if tree.counts[gate.id] < _FEWEST_BEADS:
        raise _Unknown(f"{gate.name} holds fewer than {_FEWEST_BEADS} events")
    return tree.counts[gate.id] / known


def _steady_share(tree: GateTree) -> float:
    """Of the volume. The specimen is as dense in a dropped stretch, so its events stand for its volume."""
    return tree.counts.get(STEADY, len(tree.sample)) / len(tree.sample) or np.nan
