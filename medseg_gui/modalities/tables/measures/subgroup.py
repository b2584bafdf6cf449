"""The rows that a rule or a lasso selects."""

import operator
import re
from collections.abc import Callable

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import rasterise
from medseg_gui.formats import numbers
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.readers import dates
from medseg_gui.modalities.tables.settings import Lasso
from medseg_gui.modalities.tables.sheet import Sheet

OPERATORS: dict[str, Callable[[Array, float], Array]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SYNONYMS = {"==": "=", "≠": "!=", "<>": "!=", "≤": "<=", "≥": ">="}
_SETTING = "Only rows where"
_CONDITION = re.compile(r'\s*("[^"]*"|.+?)\s*(==|!=|<>|<=|>=|[=<>≠≤≥])\s*("[^"]*"|.+?)\s*')
_RASTER = 1024


def rows_where(sheet: Sheet, rule: str) -> Array:
    """Boolean. "and" binds before "or", and a row without a value meets no condition on it."""
    alternatives = [
        np.logical_and.reduce([_meeting(sheet, condition) for condition in _split(part, "and")])
        for part in _split(rule, "or")
    ]
    return np.asarray(np.logical_or.reduce(alternatives))


def condition_text(column: str, sign: str, value: str) -> str:
    def quoted(text: str) -> str:
        return f'"{text}"' if re.search(r"(?i)[=<>≠≤≥!]|\b(and|or)\b", text) else text

    return f"{quoted(column)} {sign} {quoted(value)}"


def joined_rule(rule: str | None, condition: str) -> str:
    """The rule, narrowed by one more condition."""
    return " or ".join(f"{part} and {condition}" for part in _split(rule, "or")) if rule else condition


def rows_inside(sheet: Sheet, lasso: Lasso) -> Array | None:
    """Boolean. None if its columns are no longer there. With no y column, it takes a range of x."""
    corners = np.array(lasso.points)
    low, size = corners.min(axis=0), np.maximum(np.ptp(corners, axis=0), 1e-300)
    inside, places = np.ones(sheet.rows, bool), []
    for index, name in enumerate(lasso.columns[: 1 if lasso.columns[1] is None else 2]):
        column = sheet.named(name)
        if name is not None and (column is None or column.private):
            return None
        values = column.values if column else sheet.file_rows + 1.0
        if index == 0 and lasso.groups and column:
            values = group_positions(column, lasso.groups)
        with np.errstate(all="ignore"):
            places.append(
                ((np.log10(values) if lasso.logarithmic[index] else values) - low[index]) / size[index]
            )
        inside &= (places[-1] >= 0) & (places[-1] < 1)
    if len(places) == 2:
        covered = rasterise(((corners - low) / size * _RASTER).tolist(), (_RASTER, _RASTER))
        across, up = ((place[inside] * _RASTER).astype(int) for place in places)
        inside[inside] = covered[up, across]
    return inside


def group_positions(column: Column, groups: tuple[str, ...]) -> Array:
    """Each row's place along an axis of these groups: the middle of its own, or NaN."""
    middles = [groups.index(level) + 0.5 if level in groups else np.nan for level in column.levels]
    return (
        np.asarray(np.array([*middles, np.nan])[column.places])
        if middles
        else np.full(len(column.values), np.nan)
    )


def _split(rule: str, word: str) -> list[str]:
    return re.split(rf'(?i)\s+{word}\s+(?=(?:[^"]*"[^"]*")*[^"]*$)', rule)


def _meeting(sheet: Sheet, condition: str) -> Array:
    if not (match := _CONDITION.fullmatch(condition)):
        raise UserError(f"“{_SETTING}” takes rules such as age >= 65, not {condition.strip()!r}.", sheet.path)
    column = sheet.require(match[1].strip('"'), _SETTING)
    sign, text = _SYNONYMS.get(match[2], match[2]), match[3].strip('"').strip()
    if column.kind == "category" and sign not in ("=", "!="):
        raise UserError(
            f"{column.name} holds groups, so “{_SETTING}” can use only = and != on it.", sheet.path
        )
    return np.asarray(OPERATORS[sign](column.ordinal, _value_of(sheet, column, text)) & column.present)


def _value_of(sheet: Sheet, column: Column, text: str) -> float:
    if column.kind == "category":
        folded, wanted = (
            [label.casefold() for label in column.labels],
            f"one of {', '.join(column.labels[:12])}",
        )
        value = float(folded.index(text.casefold())) if text.casefold() in folded else np.nan
    elif column.kind == "date":
        read, wanted = dates.parse_dates([text], None, Progress()), "a date such as 2024-03-14"
        value = np.nan if read.ambiguous else float(read.days[0])
    elif column.kind == "time":
        value, wanted = dates.parse_time(text), "a time such as 13:30"
    else:
        number, wanted = numbers.parse_number(text), "a number such as 1234.5"
        value = np.nan if number is None or ("," in text and numbers.is_ambiguous(text)) else number[0]
    if np.isnan(value):
        raise UserError(f"in “{_SETTING}”, {column.name} takes {wanted}, not {text!r}.", sheet.path)
    return value
