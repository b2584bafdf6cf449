"""Several recordings side by side: maps on one scale, their differences, and restitution across them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from medseg_gui.core.contract import Analysed, Combiner
from medseg_gui.core.figure import Figure
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Block, Heading, Metric, Notice, Report, ReportOptions, Summary, Table
from medseg_gui.core.study import Source
from medseg_gui.modalities.cardiac.report import figures, tables
from medseg_gui.modalities.cardiac.report.content import Writers, map_files
from medseg_gui.modalities.cardiac.report.maps import TissueMap, maps_of
from medseg_gui.modalities.cardiac.result import Result
from medseg_gui.modalities.cardiac.settings import Annotations, Settings
from medseg_gui.modalities.cardiac.units import Units

COMPARED = ("duration", "activation", "velocity", "amplitude", "rise", "frequency", "delay", "displacement")
_MOST_PICTURED = 6  # Recordings that the PDF shows beside the first.


@dataclass(frozen=True, eq=False)
class Measured:
    """What is kept of one recording's result."""

    maps: dict[str, TissueMap]
    beats: list[dict[str, Any]]
    units: Units
    level: int


@dataclass(frozen=True, eq=False)
class Condition:
    source: Source
    label: str
    measured: Measured


def condense(result: Result) -> Measured:
    waves = result.waves
    beats = tables.beat_rows(result, waves, waves.beats, waves.usable) if waves and waves.beats else []
    maps = {name: shown for name, shown in maps_of(result).items() if name in COMPARED and shown.quartiles}
    return Measured(maps, beats, result.units, result.settings.level)


def combine(
    analysed: Sequence[Analysed[Settings, Annotations, Measured]], settings: Settings, progress: Progress
) -> list[Condition]:
    return [Condition(each.source, each.label, each.result) for each in analysed]


def obstacle(first: Condition, second: Condition, name: str) -> str:
    """Why two maps cannot share a scale, if they cannot."""
    before, after = (each.measured.maps.get(name) for each in (first, second))
    if not (before and after):
        return f"This map was not measured in {second.label if before else first.label}."
    if before.unit.name != after.unit.name:
        return f"One map is in {before.unit.name} and the other in {after.unit.name}. Calibrate both."
    return "" if before.label == after.label else "The two are measured at different duration levels."


def difference(first: Condition, second: Condition, name: str) -> TissueMap | None:
    """Pixel by pixel, which needs one view of the tissue."""
    if obstacle(first, second, name):
        return None
    before, after = first.measured.maps[name], second.measured.maps[name]
    if (
        before.values.shape != after.values.shape
        or first.measured.units.pixel_size != second.measured.units.pixel_size
    ):
        return None
    return TissueMap("Difference", after.unit, after.values - before.values, "diverging")


def side_by_side(first: Condition, second: Condition, name: str) -> list[Figure]:
    if obstacle(first, second, name):
        return []
    shown = [(each.label, each, each.measured.maps[name]) for each in (first, second)]
    limits = [each.limits for _, _, each in shown]
    locked = min(low for low, _ in limits), max(high for _, high in limits)
    pictures = [each.picture(locked) for _, _, each in shown]
    if change := difference(first, second, name):
        shown.append(("Second less first", second, change))
        pictures.append(change.picture())
    return [
        figures.scaled_figure(
            title, picture, condition.measured.units.pixel_size, caption=each.describe(), columns=3
        )
        for (title, condition, each), picture in zip(shown, pictures, strict=True)
    ]


def restitution(conditions: Sequence[Condition]) -> Figure | None:
    """Of the recordings that share the first's unit of time and duration level."""
    unit, level = conditions[0].measured.units.time.name, conditions[0].measured.level
    beats: dict[str, list[dict[str, Any]]] = {}
    for each in conditions:
        if (each.measured.units.time.name, each.measured.level) == (unit, level) and each.measured.beats:
            beats.setdefault(each.label, []).extend(each.measured.beats)
    return figures.restitution_figure(beats, level, unit)


def report_conditions(conditions: list[Condition], options: ReportOptions) -> Report:
    first, *others = conditions
    files: Writers = {}
    for number, other in enumerate(others, 2):
        for name in ("duration", "activation", "velocity"):
            if change := difference(first, other, name):
                files[f"{name}_{number}_less_1.tif"] = map_files(name, change)[f"{name}.tif"]
    statistics = [
        [number, each.label, name, shown.unit.name, shown.median, *(shown.quartiles or ())[::2]]
        for number, each in enumerate(conditions, 1)
        for name, shown in each.measured.maps.items()
    ]
    beats = [
        [
            each.label,
            row["beat"],
            each.measured.units.time.name,
            row["cycle_length"],
            row.get("diastolic_interval"),
            each.measured.level,
            row.get(f"duration_{each.measured.level}"),
        ]
        for each in conditions
        for row in each.measured.beats
    ]
    sheets = {
        "conditions": Table(
            "Conditions", ["number", "label", "map", "unit", "median", "q1", "q3"], statistics
        ),
        "restitution": Table(
            "Restitution",
            ["label", "beat", "unit", "cycle_length", "diastolic_interval", "level", "duration"],
            beats,
        ),
    }
    values = {
        "conditions": [
            {"label": each.label, "quartiles": {k: m.quartiles for k, m in each.measured.maps.items()}}
            for each in conditions
        ]
    }
    summary = Summary([Metric("Recordings", len(conditions))])
    return Report(
        "Cardiac conditions",
        summary,
        _pages(conditions) if options.illustrated else [],
        values,
        files,
        sheets,
    )


def overview(conditions: Sequence[Condition]) -> Table:
    names = ("duration", "velocity", "frequency")
    rows = [
        [
            each.label,
            len(each.measured.beats),
            *(shown.describe() if (shown := each.measured.maps.get(name)) else "–" for name in names),
        ]
        for each in conditions
    ]
    return Table(
        "Medians, with the middle half of the values", ["Recording", "Beats", *map(str.title, names)], rows
    )


def _pages(conditions: list[Condition]) -> list[Block]:
    first, *others = conditions
    blocks: list[Block] = [overview(conditions), *filter(None, [restitution(conditions)])]
    for other in others[:_MOST_PICTURED]:
        for name in ("duration", "activation", "velocity"):
            if shown := side_by_side(first, other, name):
                blocks += [Heading(first.measured.maps[name].label), *shown]
    if len(others) > _MOST_PICTURED:
        blocks.append(Notice(f"Maps are shown for the first {_MOST_PICTURED + 1} recordings."))
    return blocks


COMBINER = Combiner(condense, combine, report_conditions)
