"""A case's residual disease over time."""

import math
from collections.abc import Sequence

from medseg_gui.core.figure import AUTOMATIC, DISPUTED, USER, Axis, Figure, Layer, Line, Points
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.modalities.cytometry.mrd.cases import acquired
from medseg_gui.modalities.cytometry.mrd.statement import Status
from medseg_gui.modalities.cytometry.mrd.stored import CoursePoint
from medseg_gui.modalities.cytometry.result import Result

_TUBE_GAP, _LIMIT_REACH = 0.16, 0.14  # In steps from one time point to the next.
_LONGEST_NAME = 14


def identity_of(result: Result) -> str:
    return f"{fingerprint(result.tree.sample.path)}:{result.settings.data_set}"


def point_of(result: Result, signed: bool = False) -> CoursePoint:
    assert result.mrd is not None
    settings, said = result.settings, result.mrd.stated.statement
    limit = (
        100 * settings.detection_limit / said.denominator
        if said.count is not None and said.denominator
        else None
    )
    return CoursePoint(
        settings.case,
        settings.time_point,
        settings.tube,
        acquired(result.tree.sample),
        identity_of(result),
        said.status.name,
        said.text,
        said.percent,
        limit,
        signed or bool(result.signatures),
    )


def figure(
    points: Sequence[CoursePoint], title: str = "Course", columns: int = 1, aspect: float = 0.24
) -> Figure:
    """On a log scale. A sample with no MRD lies on its detection limit, and breaks the line."""
    names = [point.time_point or point.date or "?" for point in points]
    steps = list(dict.fromkeys(names))
    xs = [
        steps.index(name) + _TUBE_GAP * (names[:place].count(name) - (names.count(name) - 1) / 2)
        for place, name in enumerate(names)
    ]
    levels, limits = ([_log(getattr(p, name)) for p in points] for name in ("percent", "detection_limit"))
    dashes = [
        (x + side, limit)
        for x, limit in zip(xs, limits, strict=True)
        for side in (-_LIMIT_REACH, _LIMIT_REACH, math.nan)
    ]
    layers: list[Layer] = [Line([x for x, _ in dashes], [y for _, y in dashes], "muted", "Detection limit")]
    for tube in dict.fromkeys(point.tube for point in points):
        own = [place for place, point in enumerate(points) if point.tube == tube]
        layers.append(Line([xs[place] for place in own], [levels[place] for place in own], "muted", width=1))
    kinds = [_kind(point) for point in points]
    for kind in dict.fromkeys(kind for kind in kinds if kind):
        own = [place for place, each in enumerate(kinds) if each == kind]
        heights = [(levels if points[place].percent else limits)[place] for place in own]
        layers.append(Points([xs[place] for place in own], heights, kind[1], kind[0], size=8))
    lowest = math.floor(min((limit for limit in limits if not math.isnan(limit)), default=-2) - 0.1)
    decades = [(float(power), f"{10.0**power:.{max(0, -power)}f}") for power in range(lowest, 3)]
    ticks = [(float(place), name[:_LONGEST_NAME]) for place, name in enumerate(steps)]
    x, y = Axis("Time point", "", (-0.5, len(steps) - 0.5), ticks), Axis("MRD", "%", (lowest, 2.2), decades)
    return Figure(title, x, y, layers, columns=columns, aspect=aspect)


def _kind(point: CoursePoint) -> tuple[str, str] | None:
    """Its name in the legend, and its colour."""
    if point.detection_limit is None:
        return None
    if point.percent is None:
        is_negative = point.status == Status.UNDETECTED.name
        name, colour = ("Not detected", "ink") if is_negative else ("Inconclusive", DISPUTED)
    elif point.status == Status.UNQUANTIFIABLE.name:
        name, colour = "Not quantifiable", USER
    else:
        name, colour = "Detected", AUTOMATIC
    return name, colour


def _log(value: float | None) -> float:
    return math.log10(value) if value else math.nan
