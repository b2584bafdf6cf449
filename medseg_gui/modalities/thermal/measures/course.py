"""The mean of each region over one subject's thermograms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle
from pathlib import Path

from medseg_gui.core.figure import AUTOMATIC, Axis, Figure, Layer, Line, Points
from medseg_gui.core.report import Table
from medseg_gui.modalities.thermal.measures.anatomy import main_parts
from medseg_gui.modalities.thermal.result import AnalysedThermogram
from medseg_gui.modalities.thermal.settings import REGION_COLOURS
from medseg_gui.modalities.thermal.sides.naming import side_in_name
from medseg_gui.modalities.thermal.templates.zones import handedness


@dataclass(frozen=True, eq=False)
class Course:
    subject: str
    samples: list[str]
    """Their labels."""
    paths: list[Path]
    """For the screen only."""
    minutes: list[float] | None
    """Since the first picture, where every file says when it was taken."""
    means: dict[str, list[float]]
    """By the region's name; NaN for a picture without it."""


def courses(analysed: Sequence[AnalysedThermogram]) -> list[Course]:
    """One for each subject and side with several pictures. Those without a subject count as one's."""
    subjects: dict[str, list[AnalysedThermogram]] = {}
    for each in analysed:
        if not each.result.is_recording:
            subjects.setdefault(each.result.entry.subject.casefold(), []).append(each)
    groups = (group for pictures in subjects.values() if len(pictures) > 1 for group in _by_side(pictures))
    return [_course(group) for group in groups if len(group) > 1]


def course_figure(course: Course, title: str) -> Figure:
    places = course.minutes or list(range(1, len(course.samples) + 1))
    ticks = [(place, str(place)) for place in places[:: len(places) // 12 + 1]]
    x = Axis("Time since the first picture", "min") if course.minutes else Axis("Picture", ticks=ticks)
    layers: list[Layer] = []
    for (name, means), colour in zip(
        course.means.items(), chain([AUTOMATIC], cycle(REGION_COLOURS)), strict=False
    ):
        layers += [Line(places, means, colour, name), Points(places, means, colour, size=6)]
    return Figure(title, x, Axis("Mean temperature", "°C"), layers)


def course_table(found: Sequence[Course], identifiers: bool) -> Table:
    regions = list(dict.fromkeys(name for course in found for name in course.means))
    rows = [
        [
            course.subject if identifiers else number,
            sample,
            course.minutes[place] if course.minutes else None,
            *(course.means[name][place] if name in course.means else None for name in regions),
        ]
        for number, course in enumerate(found, 1)
        for place, sample in enumerate(course.samples)
    ]
    return Table("Means", ["Subject", "Picture", "Minutes", *(f"{name} (°C)" for name in regions)], rows)


def _by_side(pictures: list[AnalysedThermogram]) -> list[list[AnalysedThermogram]]:
    """By what the names say, or else by the outlines: a foot or a hand is not its own mirror image."""
    sides: dict[object, list[AnalysedThermogram]] = {}
    for each in pictures:
        side: object = side_in_name(each.source.path)
        if not side and len(parts := main_parts(each.result.outline)) == 1:
            side = handedness(parts[0])
        sides.setdefault(side or "", []).append(each)
    # An outline that does not show its side, as when fingers touch, goes with the only side that there is.
    if "" in sides and len(sides) == 2:
        return [pictures]
    return list(sides.values())


def _course(group: list[AnalysedThermogram]) -> Course:
    times, minutes = [each.result.taken for each in group if each.result.taken is not None], None
    if len(set(times)) == len(group):
        group = sorted(group, key=lambda each: each.result.taken or 0)
        minutes = [(time - min(times)) / 60 for time in sorted(times)]
    names = dict.fromkeys(name for each in group for name in each.result.means)
    means = {name: [each.result.means.get(name, math.nan) for each in group] for name in names}
    labels, paths = [each.label for each in group], [each.source.path for each in group]
    return Course(group[0].result.entry.subject, labels, paths, minutes, means)
