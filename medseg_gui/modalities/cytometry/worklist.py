"""Many samples in one table, which with MRD is a worklist: the doubtful first, the signed-off last."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from medseg_gui.core.contract import Analysed, Combiner
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Metric, Report, ReportOptions, Summary, Table
from medseg_gui.core.study import Source
from medseg_gui.modalities.cytometry.mrd.manual_comparison import is_compared, scores
from medseg_gui.modalities.cytometry.mrd.statement import Status
from medseg_gui.modalities.cytometry.pipeline import Result
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

_MRD_COLUMNS = ("MRD", "Blasts", "Denominator", "Signed off", "Doubts")
_AGREEING = 0.8


@dataclass(frozen=True)
class Counted:
    """What is kept of a result."""

    events: int
    populations: dict[str, tuple[int | None, float | None]]
    """Count and percentage of the parent, by path."""
    mrd: tuple[Any, ...] = ()
    """The cells under `_MRD_COLUMNS`."""
    urgency: tuple[int, ...] = ()
    """Sorts the doubtful first."""


@dataclass(frozen=True)
class Worklist:
    sources: list[Source]
    """In the order of the table's rows."""
    table: Table


def condense(result: Result) -> Counted:
    tree = result.tree
    counts = {each.path: (tree.counts.get(key), tree.percent(key)) for key, each in tree.populations.items()}
    if (mrd := result.mrd) is None:
        return Counted(len(tree.sample), counts)
    statement, doubts = mrd.stated.statement, [notice.text for notice in mrd.notices]
    if mrd.borderline:
        doubts.append("The verdict on a cluster was close.")
    if (
        mrd.manual
        and is_compared(mrd)
        and (scores(mrd.automatic.blasts, mrd.manual.blasts)[2] or 0) < _AGREEING
    ):
        doubts += ["The manual gate disagrees."] * (
            mrd.manual.statement.detected or mrd.automatic.statement.detected
        )
    standing = f"{result.signed.name}, {result.signed.time}" if result.signed else "no"
    cells = statement.text, statement.count, statement.denominator, standing, " ".join(doubts)
    settled = statement.status in (Status.QUANTIFIED, Status.UNDETECTED)
    urgency = result.signed is not None, settled and not doubts, list(Status).index(statement.status)
    return Counted(len(tree.sample), counts, cells, urgency)


def combine(
    analysed: Sequence[Analysed[Settings, Annotations, Counted]], settings: Settings, progress: Progress
) -> Worklist:
    analysed = sorted(analysed, key=lambda each: each.result.urgency)
    measured = _MRD_COLUMNS if any(each.result.mrd for each in analysed) else ()
    paths = list(dict.fromkeys(path for each in analysed for path in each.result.populations))
    columns = [
        "Sample",
        *measured,
        "Events",
        *(f"{path} {what}" for path in paths for what in ("count", "% of parent")),
    ]
    rows: list[list[Any]] = []
    for each in analysed:
        counted: Counted = each.result
        cells = (cell for path in paths for cell in counted.populations.get(path, (None, None)))
        rows.append([each.label, *(counted.mrd or [None] * len(measured)), counted.events, *cells])
    return Worklist([each.source for each in analysed], Table("Samples", columns, rows, digits=3))


def report_combined(cohort: Worklist, options: ReportOptions) -> Report:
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


COMBINER = Combiner(condense, combine, report_combined)
