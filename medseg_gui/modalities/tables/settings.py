"""What can be set in the Tables tab, and what a user can mark."""

from dataclasses import dataclass
from typing import Literal, Unpack

from medseg_gui.core.regions import Point
from medseg_gui.core.settings import SettingDetails, TabSettings, Value, setting

Method = Literal["auto", "published"]
Separator = Literal["auto", "comma", "semicolon", "tab", "bar", "space"]
DecimalMark = Literal["auto", "point", "comma"]
DateOrder = Literal["auto", "day-first", "month-first"]

Kind = Literal["number", "category", "date", "time", "text", "identifier"]

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


def _reading(default: Value, label: str, help: str, **details: Unpack[SettingDetails]) -> Value:
    details.update({"group": "Reading", "own": True})
    return setting(default, label, help, **details)


@dataclass(frozen=True)
class Settings(TabSettings):
    least_strength: float = setting(
        0.2,
        "Least strength",
        "Weaker relations are not shown. Strength runs from 0 to 1, like a correlation.",
        limits=(0.1, 0.9),
        step=0.05,
    )
    charts: int = setting(24, "Most charts", "How many of the relations get a chart.", limits=(1, 200))
    keep_sentinels: bool = setting(
        False,
        "Keep values such as 0 or −200",
        "Treat values that seem to stand for a missing measurement as real ones.",
        own=True,
    )
    sheet: str | None = _reading(None, "Sheet", "The sheet to read, by name.")
    separator: Separator = _reading(
        "auto",
        "Separator",
        "What divides the cells of a text file.",
        choices={"auto": "Automatic"} | {name: name.capitalize() for name in SEPARATORS},
    )
    decimal: DecimalMark = _reading(
        "auto",
        "Decimal mark",
        "Settles numbers such as 1,234, which can be read in two ways.",
        choices={"auto": "Automatic", "point": "Point", "comma": "Comma"},
    )
    dates: DateOrder = _reading(
        "auto",
        "Dates",
        "Settles dates such as 01/02/2024, which can be read in two ways.",
        choices={"auto": "Automatic", "day-first": "Day first", "month-first": "Month first"},
    )
    header_row: int | None = _reading(
        None,
        "Header row",
        "The row that holds the columns' names, or 0 if none does.",
        limits=(0, 10000),
        slider=False,
    )
    keep_foot: bool = _reading(False, "Keep foot rows", "Read totals and notes under the table as data.")
    column: str | None = setting(
        None,
        "Only this column",
        "Show only what relates to the column of this name.",
        unset="All",
        group="Advanced",
        own=True,
    )
    false_discoveries: float = setting(
        1.0,
        "False discoveries",
        "The share of the relations found that may be due to chance.",
        unit="%",
        limits=(0.1, 20),
        step=0.1,
        logarithmic=True,
        group="Advanced",
    )
    method: Method = setting(
        "auto",
        "Method",
        "As published takes the likeliest of the paper's five decompositions, with no test against chance.",
        choices={"auto": "Automatic", "published": "As published"},
        group="Advanced",
    )


@dataclass(frozen=True)
class Lasso:
    """An outline in a chart's own coordinates. An axis without a column is the row number or a height."""

    columns: tuple[str | None, str | None]
    logarithmic: tuple[bool, bool]
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Annotations:
    lasso: Lasso | None = None
    kinds: tuple[tuple[str, Kind], ...] = ()
    """Columns whose kind the user has chosen."""
