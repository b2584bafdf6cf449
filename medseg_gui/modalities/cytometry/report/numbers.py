"""The laboratory's numbers in a summary, a table and result.json."""

from collections.abc import Sequence
from typing import Any

from medseg_gui.core.report import Metric, Notice, Table, format_cell
from medseg_gui.modalities.cytometry.measures import ReportedNumber
from medseg_gui.modalities.cytometry.settings import Settings


def wanted(numbers: Sequence[ReportedNumber], settings: Settings) -> list[ReportedNumber]:
    """Without absolute counts where the laboratory makes none."""
    return [each for each in numbers if each.statistic.kind != "concentration" or settings.counting != "none"]


def metrics(numbers: Sequence[ReportedNumber]) -> list[Metric]:
    found = [Metric(each.statistic.name, each.value, each.unit, each.digits) for each in numbers]
    flagged = ", ".join(f"{each.statistic.name} {each.flag}" for each in numbers if each.flag)
    return [*found, Metric("Outside the range", flagged)] if flagged else found


def notices(numbers: Sequence[ReportedNumber]) -> list[Notice]:
    unknown: dict[str, list[str]] = {}
    for each in (each for each in numbers if each.problem):
        unknown.setdefault(each.problem, []).append(each.statistic.name)
    return [Notice(f"No value for {', '.join(names)}: {why}.", "warning") for why, names in unknown.items()]


def table(numbers: Sequence[ReportedNumber], rounded: bool) -> Table:
    rows = [
        [
            each.statistic.name,
            format_cell(each.value, each.digits) if rounded else each.value,
            each.unit,
            each.reference,
            each.flag,
        ]
        for each in numbers
    ]
    return Table("Results", ["Statistic", "Value", "Unit", "Reference range", "Flag"], rows)


def values(numbers: Sequence[ReportedNumber]) -> list[dict[str, Any]]:
    return [
        {"name": each.statistic.name, "kind": each.statistic.kind, "value": each.value, "unit": each.unit}
        | {"low": each.statistic.low, "high": each.statistic.high, "flag": each.flag}
        | ({"problem": each.problem} if each.problem else {})
        for each in numbers
    ]


def cells(numbers: Sequence[ReportedNumber]) -> dict[str, float | str | None]:
    """For a row of the table of samples, by heading."""
    found: dict[str, float | str | None] = {}
    for each in numbers:
        heading = f"{each.statistic.name} ({each.unit})" if each.unit else each.statistic.name
        found[heading] = each.value
        if each.reference:
            found[f"{heading} flag"] = each.flag
    return found
