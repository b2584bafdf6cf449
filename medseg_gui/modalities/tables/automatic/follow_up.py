"""Columns that give the time to an event, and whether it happened or the patient was lost from sight."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.modalities.tables.column import Column, repeated_patients
from medseg_gui.modalities.tables.headings import plain, vocabulary, words_of
from medseg_gui.modalities.tables.sheet import Sheet

_EVENT = vocabulary(
    "status stat event events death dead died deceased delta cens censor censored censoring cnsr fustat "
    "pstat relapse recurrence progression failure ereignis tod verstorben rezidiv décès événement statut "
    "muerte fallecido evento óbito decesso zgon"
)
_ENDPOINT = vocabulary("os pfs dfs rfs efs dss survival surv vital overall followup follow up fu free last")
_TIME = vocabulary(
    "time futime stime ptime rfstime survtime tte zeit überlebenszeit temps survie suivi tiempo tempo"
)
_SPAN = vocabulary("days months years weeks day month duration tage monate jours mois días meses stop exit")
_CENSORED = vocabulary("censored censor censoring cnsr")
_YES = vocabulary(
    "1 yes y true + pos positive positiv present dead died death deceased event relapse relapsed recurrence "
    "progression failure malignant disease diseased sick case abnormal better improved ja oui sí sim tak tot "
    "verstorben décédé fallecido"
)
_NO = vocabulary(
    "0 no n false - neg negative absent alive living censored benign healthy control normal nein non"
)
_LEAST_TIMES = 10  # Distinct ones.


@dataclass(frozen=True)
class FollowUp:
    time: Column
    event: Column
    level: int | None
    """Which of the event column's levels is the event. None if only the user can say."""
    patient: Column | None = None
    """Where patients have several rows."""

    @property
    def known(self) -> Array:
        """The rows that count."""
        return self._recorded if self.final_rows is None else self.final_rows

    @cached_property
    def final_rows(self) -> Array | None:
        """One row for each patient, if each has one outcome: their other rows repeat it or lead up to it.

        None if the rows are outcomes of their own, such as two eyes, or if no patient has several.
        """
        rows = np.flatnonzero(self._recorded)
        if (patients := self.patients_in(rows)) is None:
            return None
        times, happened = self.time.values[rows], self.happened[rows]
        order = np.lexsort((times, patients))
        final = order[np.diff(patients[order], append=-1) != 0]
        if (happened != (happened[final][patients] & (times == times[final][patients]))).any():
            return None
        return np.isin(np.arange(len(self._recorded)), rows[final])

    def patients_in(self, rows: Array) -> Array | None:
        """The patients of these rows, if any has several."""
        return repeated_patients(self.patient, rows)

    def comparable(self, column: Column) -> Column | None:
        """The column, with a patient's one value in their final row. None if it changes on the way."""
        if self.patient is None or self.final_rows is None or column in (self.time, self.event):
            return column
        patients, told = self.patient.places, column.present & self.patient.present
        values = np.full(len(self.patient.distinct), np.nan)
        values[patients[told]] = column.values[told]
        if (values[patients[told]] != column.values[told]).any():
            return None
        gaps = self.final_rows & self.patient.present & ~column.present & np.isfinite(values[patients])
        return (
            replace(column, values=np.where(gaps, values[patients], column.values)) if gaps.any() else column
        )

    @property
    def _recorded(self) -> Array:
        return np.asarray((self.time.values >= 0) & self.event.present)

    @property
    def happened(self) -> Array:
        return np.asarray(self.event.places == self.level)

    @property
    def event_text(self) -> str:
        return "" if self.level is None else self.event.levels[self.level]


def positive_level(column: Column) -> int | None:
    """The level that means yes, as far as its spelling tells. Of two numbers it is the larger."""
    levels = [plain(level) for level in column.levels]
    if column.kind == "number":
        return 1 if len(levels) == 2 else None
    if levels == ["b", "m"]:  # Benign and malignant.
        return 1
    yes = [place for place, level in enumerate(levels) if level in _YES]
    no = [place for place, level in enumerate(levels) if level in _NO]
    if len(yes) == 1:
        return yes[0]
    return 1 - no[0] if len(levels) == 2 and len(no) == 1 else None


def chosen_level(sheet: Sheet, column: Column, value: str | None, setting: str, usual: int | None) -> int:
    """The level that the setting with this label names, or else the usual one."""
    if not column.levels:
        raise UserError(
            f"{column.name} has many values, but must tell yes from no. Choose another.", sheet.path
        )
    folded = [level.casefold() for level in column.levels]
    if value is not None and value.strip().casefold() in folded:
        return folded.index(value.strip().casefold())
    if value is None and usual is not None:
        return usual
    values = ", ".join(column.levels[:12])
    raise UserError(f"set “{setting}” to the value of {column.name} that counts: {values}.", sheet.path)


def find_follow_ups(
    sheet: Sheet, time: str | None, event: str | None, value: str | None
) -> tuple[FollowUp, ...]:
    """The user's own comes first."""
    found = []
    if time is not None and event is not None:
        times, events = sheet.require(time, "Follow-up time"), sheet.require(event, "Event")
        if times.kind != "number":
            raise UserError(f"“Follow-up time” takes numbers such as days, and {time} has none.", sheet.path)
        found.append(
            FollowUp(times, events, chosen_level(sheet, events, value, "Event value", event_level(events)))
        )
    candidates = [column for column in sheet.columns if _tells_an_event(column)]
    for column in sheet.columns if candidates else ():
        if _tells_a_time(column) and all(column is not each.time for each in found):
            nearest = _event_of(column, candidates, sheet.columns)
            found.append(FollowUp(column, nearest, event_level(nearest)))
    return tuple(found)


def event_level(column: Column) -> int | None:
    """Under a heading such as "censored", yes means that there was no event."""
    level = positive_level(column)
    if level is None or len(column.levels) != 2 or _CENSORED.isdisjoint(words_of(column.name)):
        return level
    return (
        1 - level if column.kind == "number" or plain(column.levels[level]) in ("yes", "y", "true") else level
    )


def _event_of(time: Column, events: list[Column], columns: tuple[Column, ...]) -> Column:
    """The one that shares most words with the time, and then the nearest, with a lean to the right."""
    after = columns.index(time) + 0.4
    return min(
        events, key=lambda event: (-len(_words(time) & _words(event)), abs(columns.index(event) - after))
    )


def _words(column: Column) -> set[str]:
    return {re.sub(r"\d+$", "", word) for word in words_of(column.name)} - {"to", "of", "in", "at"}


def _tells_an_event(column: Column) -> bool:
    words = _words(column)
    return bool(words & _EVENT and words <= _EVENT | _ENDPOINT and 2 <= len(column.levels) <= 4)


def _tells_a_time(column: Column) -> bool:
    words = _words(column)
    named = (
        words & (_TIME | _ENDPOINT | _SPAN - {"day", "month"}) and words <= _TIME | _ENDPOINT | _SPAN | _EVENT
    )
    if not named or column.kind != "number" or not column.ranked:
        return False
    return len(column.distinct) >= _LEAST_TIMES and bool(column.distinct[0] >= 0)
