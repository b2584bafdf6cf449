"""What can be set in the Tables tab, and what a user can mark."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, Unpack

from medseg_gui.core.errors import UserError
from medseg_gui.core.regions import Point
from medseg_gui.core.settings import SettingDetails, TabSettings, Value, setting, settings_of

Method = Literal["auto", "published"]
Separator = Literal["auto", "comma", "semicolon", "tab", "bar", "space"]
DecimalMark = Literal["auto", "point", "comma"]
DateOrder = Literal["auto", "day-first", "month-first"]

Dependence = Literal["auto", "independent", "repeated", "series"]
Encoding = Literal[
    "utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257",
    "cp1258", "cp874", "cp850", "latin-1", "mac-roman", "gbk", "gb18030", "big5", "shift_jis", "cp932",
    "euc-kr",
]  # fmt: skip

Kind = Literal["number", "category", "date", "time", "text", "identifier"]

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "latin-1": "Western (Latin-1)",
    "cp850": "Western (DOS)",
    "mac-roman": "Western (Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "gbk": "Chinese, simplified (GBK)",
    "gb18030": "Chinese (GB 18030)",
    "big5": "Chinese, traditional (Big5)",
    "shift_jis": "Japanese (Shift JIS)",
    "cp932": "Japanese (Windows)",
    "euc-kr": "Korean (EUC-KR)",
}


def _question(name: str, label: str, help: str) -> str | None:
    """The pages of the window set these, so each shows among the settings only once it is in use."""
    unset: str | None = None
    return setting(
        unset,
        label,
        help,
        unset="None",
        group="Questions",
        own=True,
        applies=lambda s: getattr(s, name) is not None,
    )


def _reading(default: Value, label: str, help: str, **details: Unpack[SettingDetails]) -> Value:
    details.update({"group": "Reading", "own": True})
    return setting(default, label, help, **details)


@dataclass(frozen=True)
class Settings(TabSettings):
    least_strength: float = setting(
        0.2,
        "Least strength",
        "Weaker relations are not shown. Strength runs from 0 to 1, like a correlation.",
        limits=(0, 0.9),
        step=0.05,
    )
    charts: int = setting(24, "Most charts", "How many cards are shown.", limits=(1, 200))
    keep_sentinels: bool = setting(
        False,
        "Keep values such as 0 or −200",
        "Treat values that seem to stand for a missing measurement as real ones.",
        own=True,
    )
    design: Dependence = setting(
        "auto",
        "Rows are",
        "How the rows hang together. Automatic looks for a column of patients, then for one of dates.",
        choices={
            "auto": "Automatic",
            "independent": "Independent",
            "repeated": "Repeated measures",
            "series": "A series in time",
        },
        own=True,
    )
    design_column: str | None = setting(
        None,
        "Told by column",
        "The column of patients for repeated measures, or of times for a series.",
        own=True,
        applies=lambda settings: settings.design in ("repeated", "series") or bool(settings.design_column),
    )
    where: str | None = _question("where", "Only rows where", "A rule such as: age >= 65 and sex = f.")
    x: str | None = _question("x", "Chart across", "A column to chart.")
    y: str | None = _question("y", "Chart up", "A second column to chart against the first.")
    colour: str | None = _question("colour", "Colour by", "A third column, which colours the chart.")
    by: str | None = _question("by", "Compare by", "The column whose groups Table 1 and survival compare.")
    adjust: str | None = _question("adjust", "Adjust for", "Columns, with commas between them.")
    time: str | None = _question("time", "Follow-up time", "The column of times to an event or to censoring.")
    event: str | None = _question("event", "Event", "The column that says whether the event happened.")
    event_value: str | None = _question("event_value", "Event value", "The value that means the event.")
    marker: str | None = _question("marker", "ROC marker", "The measurement whose ROC curve is drawn.")
    truth: str | None = _question("truth", "ROC truth", "The column that says who has the condition.")
    truth_value: str | None = _question("truth_value", "Truth value", "The value that means the condition.")
    threshold: float | None = setting(
        None,
        "ROC threshold",
        "Where the marker is cut. Automatic makes the sum of sensitivity and specificity greatest.",
        step=0.001,
        slider=False,
        group="Questions",
        own=True,
        applies=lambda settings: settings.marker is not None,
    )
    measured: str | None = _question("measured", "New method", "The column whose agreement is in question.")
    against: str | None = _question("against", "Old method", "The column that it should agree with.")
    sheet: str | None = _reading(None, "Sheet", "The sheet to read, by name.", private=True)
    encoding: Encoding | None = _reading(
        None,
        "Encoding",
        "The alphabet that a text file was saved in, if its letters look wrong.",
        choices=_ENCODINGS,
    )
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
    keep_long: bool = _reading(
        False, "Keep a row for each result", "Do not turn a laboratory's export into a column for each test."
    )
    missing: str | None = _reading(
        None, "Missing values", "Values to leave out, such as: insulin = 0, age = 99.", unset="None"
    )
    categories: str | None = _reading(
        None,
        "Read as categories",
        "Columns that hold groups and no names, with commas between them.",
        unset="None",
    )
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

    def without_questions(self) -> Self:
        """Without the settings that name a column."""
        names = [each.name for each in settings_of(type(self)) if each.group == "Questions"]
        cleared: dict[str, Any] = dict.fromkeys([*names, "column", "design_column"])
        return replace(self, design="auto", **cleared)


@dataclass(frozen=True)
class Lasso:
    """An outline in a chart's own coordinates. An axis without a column is the row number or a height."""

    columns: tuple[str | None, str | None]
    logarithmic: tuple[bool, bool]
    points: tuple[Point, ...]
    groups: tuple[str, ...] = ()
    """Where x is a row of groups: their names, each one unit wide."""


@dataclass(frozen=True)
class ValueChoice:
    """Whether a value of a column, as the file spells it, means that there is none."""

    column: str
    value: str
    missing: bool


@dataclass(frozen=True)
class Annotations:
    lasso: Lasso | None = None
    kinds: tuple[tuple[str, Kind], ...] = ()
    """Columns whose kind the user has chosen."""
    values: tuple[ValueChoice, ...] = ()
    subgroup: tuple[Lasso, ...] = ()
    """Only the rows inside all of these are analysed."""


@dataclass(frozen=True)
class Reading:
    """All that decides how cells become columns."""

    sheet: str | None = None
    encoding: Encoding | None = None
    separator: Separator = "auto"
    decimal: DecimalMark = "auto"
    dates: DateOrder = "auto"
    header_row: int | None = None
    keep_foot: bool = False
    keep_long: bool = False
    keep_sentinels: bool = False
    kinds: tuple[tuple[str, Kind], ...] = ()
    values: tuple[ValueChoice, ...] = ()

    @classmethod
    def of(cls, settings: Settings, annotations: Annotations) -> "Reading":
        shared = {
            each.name: getattr(settings, each.name) for each in fields(cls) if hasattr(settings, each.name)
        }
        categories: list[tuple[str, Kind]] = [(name, "category") for name in listed(settings.categories)]
        missing = []
        for entry in listed(settings.missing):
            column, equals, value = entry.rpartition("=")
            if not equals:
                raise UserError(f"“Missing values” takes a column, = and a value, not {entry!r}.")
            missing.append(ValueChoice(column.strip(), value.strip(), True))
        return cls(**shared, kinds=(*annotations.kinds, *categories), values=(*annotations.values, *missing))


def listed(text: str | None) -> list[str]:
    """The entries between commas. One that holds a comma stands in quotes."""
    return [entry.strip() for entry in next(csv.reader([text or ""], skipinitialspace=True)) if entry.strip()]


def as_list(entries: Iterable[str]) -> str | None:
    quoted = (
        '"{}"'.format(each.replace('"', '""')) if "," in each or '"' in each else each for each in entries
    )
    return ", ".join(quoted) or None
