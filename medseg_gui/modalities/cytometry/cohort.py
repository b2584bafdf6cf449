"""Many samples in one table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from medseg_gui.core.contract import Analysed
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Metric, Report, ReportOptions, Summary, Table
from medseg_gui.core.study import Source
from medseg_gui.modalities.cytometry.analysis import Result
from medseg_gui.modalities.cytometry.settings import Settings


@dataclass(frozen=True)
class Counted:
    """What is kept of a result."""

    events: int
    populations: dict[str, tuple[int | None, float | None]]
    """Count and percentage of the parent, by path."""


@dataclass(frozen=True)
class Cohort:
    sources: list[Source]
    """In the order of the table's rows."""
    table: Table


def condense(result: Result) -> Counted:
    tree = result.tree
    counts = {each.path: (tree.counts.get(key), tree.percent(key)) for key, each in tree.populations.items()}
    return Counted(len(tree.sample), counts)


def combine(analysed: Sequence[Analysed], settings: Settings, progress: Progress) -> Cohort:
    paths = list(dict.fromkeys(path for each in analysed for path in each.result.populations))
    columns = ["Sample", "Events", *(f"{path} {what}" for path in paths for what in ("count", "% of parent"))]
    rows: list[list[Any]] = []
    for each in analysed:
        counted: Counted = each.result
        cells = (cell for path in paths for cell in counted.populations.get(path, (None, None)))
        rows.append([each.source.label, counted.events, *cells])
    return Cohort([each.source for each in analysed], Table("Samples", columns, rows, digits=3))


def report_combined(cohort: Cohort, options: ReportOptions) -> Report:
    table = cohort.table
    parts = [
        Table(
            table.title,
            [table.columns[0], *table.columns[at : at + 4]],
            [[r[0], *r[at : at + 4]] for r in table.rows],
            3,
        )
        for at in range(1, len(table.columns), 4)
    ]
    values = {"samples": [dict(zip(table.columns, row, strict=True)) for row in table.rows]}
    summary = Summary([Metric("Samples", len(table.rows))])
    return Report("Flow cytometry: all samples", summary, parts, values, {"samples.csv": table.write})
