"""How the rows hang together: by patient, in time, or not at all. Only columns can tell, never the order."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.modalities.tables import headings
from medseg_gui.modalities.tables.automatic import constants
from medseg_gui.modalities.tables.automatic.follow_up import FollowUp
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.settings import Dependence
from medseg_gui.modalities.tables.sheet import Sheet

_ANIMALS = headings.vocabulary("dog rabbit pig monkey chick tier")


@dataclass(frozen=True)
class Design:
    kind: Literal["independent", "repeated", "series"] = "independent"
    column: Column | None = None
    """The patients, or the times. A series without one runs in the file's order."""
    follow_ups: tuple[FollowUp, ...] = ()

    @property
    def patient(self) -> Column | None:
        return self.column if self.kind == "repeated" else None

    @property
    def time(self) -> Column | None:
        return self.column if self.kind == "series" else None

    def follow_up_in(self, *columns: Column) -> FollowUp | None:
        return next((each for each in self.follow_ups if each.time in columns), None)

    def moments(self, sheet: Sheet) -> Array:
        """When each row of a series was."""
        return self.time.values if self.time else sheet.file_rows + 1.0


def find_design(
    sheet: Sheet, wanted: Dependence, name: str | None, follow_ups: tuple[FollowUp, ...]
) -> Design:
    if wanted == "independent":
        return Design(follow_ups=follow_ups)
    if name is not None:
        column = sheet.require(name, "Told by column", private=wanted != "series")
        is_time = wanted == "series" or (wanted == "auto" and column.kind in ("date", "time"))
        return Design("series", column, follow_ups) if is_time else _repeated(column, follow_ups)
    if wanted != "series" and (patient := _patient(sheet)):
        return _repeated(patient, follow_ups)
    if wanted == "repeated":
        raise UserError("no column of patients was found. Name it in “Told by column”.", sheet.path)
    time = _time([column for column in sheet.columns if all(column is not each.time for each in follow_ups)])
    return Design("series" if time or wanted == "series" else "independent", time, follow_ups)


def _repeated(patient: Column, follow_ups: tuple[FollowUp, ...]) -> Design:
    return Design("repeated", patient, tuple(replace(each, patient=patient) for each in follow_ups))


def _patient(sheet: Sheet) -> Column | None:
    def repeats(column: Column, least: int) -> bool:
        known = np.count_nonzero(column.present)
        few = least <= len(column.distinct) <= (1 - constants.LEAST_REPEATED) * known
        return bool(few and known >= 0.9 * sheet.rows)

    identifiers = [c for c in sheet.columns if c.kind == "identifier" and not headings.names_a_birth(c.name)]
    people = [column for column in identifiers if headings.names_a_person(column.name)]
    people += [c for c in sheet.columns if (words := set(headings.words_of(c.name))) and words <= _ANIMALS]
    if people:
        found = [column for column in people if repeats(column, 2)]
    else:
        unsure = [c for c in identifiers if not headings.has(c.name, headings.STAFF | headings.CONTACT)]
        found = [column for column in unsure if repeats(column, constants.LEAST_PATIENTS)]
    # Namesakes share a name but not a number.
    return max(found, key=lambda column: len(column.distinct), default=None)


def _time(columns: list[Column]) -> Column | None:
    usable = [
        column for column in columns if column.kind != "category" and column.ranked and not column.levels
    ]
    dated = (column for column in usable if column.kind == "date")
    timed = (
        c for c in usable if (c.kind == "time" or headings.has(c.name, headings.CLOCK)) and _is_a_clock(c)
    )
    return next(dated, None) or next(timed, None)


def _is_a_clock(column: Column) -> bool:
    """A clock ticks evenly and never repeats, unlike a duration."""
    steps = np.diff(column.distinct)
    even = np.mean(np.abs(steps - np.median(steps)) < 0.1 * np.median(steps)) >= constants.EVEN_STEPS
    return bool(even and len(column.distinct) >= 0.95 * np.count_nonzero(column.present))
