"""Many samples in one table, which with MRD is a worklist: by case, with the doubtful first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from medseg_gui.core.contract import Analysed, Combiner
from medseg_gui.core.figure import Figure
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Metric, Report, ReportOptions, Summary, Table
from medseg_gui.core.study import Source
from medseg_gui.modalities.cytometry.mrd import cases, course
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.manual_comparison import is_compared, scores
from medseg_gui.modalities.cytometry.mrd.statement import Status
from medseg_gui.modalities.cytometry.mrd.stored import CoursePoint
from medseg_gui.modalities.cytometry.report import numbers
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

_CASE_COLUMNS = ("Case", "Time point", "Tube")
_MRD_COLUMNS = ("MRD", "Blasts", "Denominator", "Signed off", "Doubts")
_COURSE_COLUMNS = (
    *_CASE_COLUMNS,
    "Sample",
    "Acquired",
    "Statement",
    "MRD (%)",
    "Detection limit (%)",
    "Signed off",
)
_AGREEING = 0.8  # The F1 below which the manual gate is said to disagree.


@dataclass(frozen=True)
class Counted:
    """What is kept of a result."""

    events: int
    populations: dict[str, tuple[int | None, float | None]]
    """Count and percentage of the parent, by path."""
    numbers: dict[str, Any]
    """The laboratory's statistics and the gates that were adjusted, by heading."""
    mrd: tuple[Any, ...] = ()
    """The cells under `_MRD_COLUMNS`."""
    urgency: tuple[int, ...] = ()
    """Sorts the doubtful first."""
    point: CoursePoint | None = None
    """Only where the sample has a case."""


Item = Analysed[Settings, Annotations, Counted]


@dataclass(frozen=True)
class Worklist:
    sources: list[Source]
    """In the order of the table's rows."""
    table: Table
    courses: list[list[CoursePoint]]
    """For each row, the course of its case."""
    course_table: Table


def condense(result: Result) -> Counted:
    tree = result.tree
    counts = {each.path: (tree.counts.get(key), tree.percent(key)) for key, each in tree.populations.items()}
    own = numbers.cells(numbers.wanted(result.numbers, result.settings))
    if tree.adjustments:
        own["Adjusted gates"] = ", ".join(map(tree.name, tree.adjustments))
    if tree.doubts:
        own["Gates to check"] = " ".join(tree.doubts)
    if (mrd := result.mrd) is None:
        return Counted(len(tree.sample), counts, own)
    statement, doubts = mrd.stated.statement, [*result.remarks, *(notice.text for notice in mrd.notices)]
    if _disagrees(mrd):
        doubts.append("The manual gate disagrees.")
    standing = " and ".join(each.text for each in result.signatures) or "no"
    cells = statement.text, statement.count, statement.denominator, standing, " ".join(doubts)
    settled = statement.status in (Status.QUANTIFIED, Status.UNDETECTED)
    urgency = bool(result.signatures), settled and not doubts, list(Status).index(statement.status)
    return Counted(
        len(tree.sample),
        counts,
        own,
        cells,
        urgency,
        course.point_of(result) if result.settings.case else None,
    )


def combine(analysed: Sequence[Item], settings: Settings, progress: Progress) -> Worklist:
    groups = _by_case(analysed)
    analysed = [each for group in groups for each in group]
    measured = _MRD_COLUMNS if any(each.result.mrd for each in analysed) else ()
    case_columns = _CASE_COLUMNS if any(each.result.point for each in analysed) else ()
    paths = list(dict.fromkeys(path for each in analysed for path in each.result.populations))
    counts = (f"{path} {what}" for path in paths for what in ("count", "% of parent"))
    headings = list(dict.fromkeys(heading for each in analysed for heading in each.result.numbers))
    rows: list[list[Any]] = []
    course_rows = []
    for each in analysed:
        counted, point = each.result, each.result.point
        case = [point.case, point.time_point, point.tube] if point else [""] * len(case_columns)
        cells = (cell for path in paths for cell in counted.populations.get(path, (None, None)))
        stated, own = counted.mrd or [None] * len(measured), map(counted.numbers.get, headings)
        rows.append([each.label, *case, *stated, counted.events, *own, *cells])
        if point:
            signed = "yes" if point.signed else "no"
            course_rows.append(
                [*case, each.label, point.date, point.statement, point.percent, point.detection_limit, signed]
            )
    courses = [[each.result.point for each in group if each.result.point] for group in groups]
    return Worklist(
        [each.source for each in analysed],
        Table("Samples", ["Sample", *case_columns, *measured, "Events", *headings, *counts], rows, digits=3),
        [points for points, group in zip(courses, groups, strict=True) for _ in group],
        Table("Course", _COURSE_COLUMNS, course_rows, digits=4),
    )


def report_combined(worklist: Worklist, options: ReportOptions) -> Report:
    table = worklist.table
    parts = [
        Table(
            table.title,
            [table.columns[0], *table.columns[at : at + 4]],
            [[r[0], *r[at : at + 4]] for r in table.rows],
            3,
        )
        for at in range(1, len(table.columns), 4)
    ]
    charts = [
        chart_of(points)
        for points in {points[0].case: points for points in worklist.courses if points}.values()
    ]
    values = {"samples": [dict(zip(table.columns, row, strict=True)) for row in table.rows]}
    tables = {"samples": table} | ({"course": worklist.course_table} if charts else {})
    summary = Summary([Metric("Samples", len(table.rows))])
    return Report("Flow cytometry: all samples", summary, [*charts, *parts], values, tables=tables)


def chart_of(points: Sequence[CoursePoint]) -> Figure:
    return course.figure(points, f"Case {points[0].case}", aspect=0.3)


def _by_case(analysed: Sequence[Item]) -> list[list[Item]]:
    """The most urgent case first, each in the order of time. A sample with no case stands alone."""
    groups: dict[object, list[Item]] = {}
    for each in sorted(analysed, key=lambda each: each.result.urgency):
        point = each.result.point
        groups.setdefault(point.case.strip().casefold() if point else each.source.path, []).append(each)
    for group in groups.values():
        places = {
            point: n
            for n, point in enumerate(cases.in_order(e.result.point for e in group if e.result.point))
        }
        group.sort(key=lambda each: places[each.result.point] if each.result.point else 0)
    return list(groups.values())


def _disagrees(mrd: Assessment) -> bool:
    if not (
        mrd.manual
        and is_compared(mrd)
        and (mrd.manual.statement.detected or mrd.automatic.statement.detected)
    ):
        return False
    return (scores(mrd.automatic.blasts, mrd.manual.blasts)[2] or 0) < _AGREEING


COMBINER = Combiner(condense, combine, report_combined)
