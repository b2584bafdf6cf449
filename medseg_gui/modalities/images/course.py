"""An object's area over one patient's pictures, as for a healing wound."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from medseg_gui.core.contract import Analysed, Combiner
from medseg_gui.core.figure import Axis, Figure, Line, Points
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Block, Metric, Notice, Report, ReportOptions, Summary, Table
from medseg_gui.modalities.images.result import Result
from medseg_gui.modalities.images.settings import Annotations, Settings


@dataclass(frozen=True)
class Visit:
    day: int | None
    areas: dict[str, float | None]
    """In mm², by object. Areas in pixels cannot be compared between photographs, and are None."""


@dataclass(frozen=True)
class AreaPoint:
    course: str
    name: str
    label: str
    day: float | None
    area_mm2: float | None
    change_percent: float | None


Visits = Sequence[Analysed[Settings, Annotations, Visit]]


def condense(result: Result) -> Visit:
    parts = {each.name: each.largest for each in result.objects if each.largest}
    return Visit(
        result.stack.day, {name: p.measures.area if p.unit == "mm" else None for name, p in parts.items()}
    )


def combine(visits: Visits, settings: Settings, progress: Progress) -> list[AreaPoint]:
    """Only pictures that the user gave one code are joined: the open files may be several patients'."""
    courses = defaultdict(list)
    for each in visits:
        if code := each.inputs.settings.course.strip():
            courses[code].append(each)
    points = []
    for code, members in courses.items():
        timed = sorted(zip(_days(members), members, strict=True), key=lambda pair: pair[0] or 0)
        for name in dict.fromkeys(name for _, each in timed for name in each.result.areas):
            first = None
            for day, each in timed:
                if name in each.result.areas:
                    area = each.result.areas[name]
                    first = first or area
                    change = (
                        100 * (area / first - 1) if first and area is not None and day is not None else None
                    )
                    points.append(AreaPoint(code, name, each.label, day, area, change))
    return points


def _days(members: Visits) -> Sequence[float | None]:
    """As typed; or from the files' dates, counted from the first; or unknown."""
    typed = [each.inputs.settings.day for each in members]
    dates = [each.result.day for each in members if each.result.day is not None]
    if None not in typed:
        return typed
    if set(typed) == {None} and len(dates) == len(members):
        return [each - min(dates) for each in dates]
    return [None] * len(members)


def report(points: list[AreaPoint], options: ReportOptions) -> Report:
    blocks: list[Block] = []
    curves = dict.fromkeys((each.course, each.name) for each in points)
    for course, name in curves:
        own = [each for each in points if (each.course, each.name) == (course, name)]
        known = [
            (each.day, each.area_mm2) for each in own if each.day is not None and each.area_mm2 is not None
        ]
        if len(known) > 1:
            days, areas = zip(*known, strict=True)
            y = Axis("Area", "mm²", (0, 1.1 * max(areas) or 1))
            layers = Line(days, areas), Points(days, areas, size=7)
            blocks.append(Figure(f"{course}: {name}", Axis("Time", "days"), y, layers))
        rows = [[each.label, _whole(each.day), each.area_mm2, each.change_percent] for each in own]
        blocks.append(Table(f"{course}: {name}", ["Picture", "Day", "Area (mm²)", "Change (%)"], rows, 1))
    notices = []
    if any(each.area_mm2 is None for each in points):
        notices.append(
            Notice("A picture without a scale gives no area here. Draw one with Scale.", "warning")
        )
    if any(each.day is None for each in points):
        notices.append(Notice("Not every picture has a date. Type “Day” for each of the course.", "warning"))
    columns = ["course", "name", "label", "day", "area_mm2", "change_percent"]
    tables = (
        {"course": Table("Area over time", columns, [astuple(each) for each in points])} if points else {}
    )
    summary = Summary([Metric("Objects followed", len(curves))], notices=notices)
    return Report(
        "Area over time", summary, blocks, {"course": [vars(each) for each in points]}, tables=tables
    )


def _whole(day: float | None) -> float | None:
    return int(day) if day is not None and day == int(day) else day


COURSE = Combiner(condense, combine, report)
