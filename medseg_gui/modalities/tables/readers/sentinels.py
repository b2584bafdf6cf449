"""Numbers that stand for a missing measurement, such as 0, −200 or 999."""

import re

import numpy as np

from medseg_gui.core.arrays import Array

_LOW_CODE = re.compile(r"0|-([1-9]0*|9+[78]?|8+|7+)(\.9+)?")
_HIGH_CODE = re.compile(r"(9{2,}[78]?|8{3,}|7{3,})(\.9+)?")


def find_sentinels(distinct: Array, counts: Array) -> list[float]:
    """Code-like values at either end of the sorted `distinct` values, with a wide gap before the rest."""
    found = []
    for code, order in ((_LOW_CODE, 1), (_HIGH_CODE, -1)):
        values, times = distinct[::order], counts[::order]
        for taken in (2, 1):
            if len(values) >= taken + 8 and _stand_apart(values, times, taken, code):
                found += values[:taken].tolist()
                break
    return found


def _stand_apart(values: Array, counts: Array, taken: int, code: re.Pattern[str]) -> bool:
    if not all(code.fullmatch(f"{value + 0:.10g}") for value in values[:taken]):
        return False
    value, rest = values[taken - 1], values[taken:]
    gap, spacing = abs(rest[0] - value), np.median(np.abs(np.diff(rest[:20])))
    shares = np.cumsum(counts[taken:]) / counts[taken:].sum()
    lower, middle, upper = rest[np.searchsorted(shares, [0.25, 0.5, 0.75])]
    spread, repeated = abs(upper - lower), counts[:taken].max() > 1
    if gap <= 5 * spacing:
        return False
    if value == 0:
        # Amounts that trail off towards nothing, such as costs or doses, have true zeros.
        thin_tail = counts[taken:][rest <= 2 * gap].sum() <= 0.1 * counts[taken:].sum()
        many = counts[taken - 1] >= max(10, 0.05 * counts.sum())
        return bool(repeated and gap > (0.08 if many and thin_tail else 0.3) * middle)
    if value < 0 <= rest[0]:
        return bool(repeated or (gap > spread and value <= -99))
    return bool(gap > (1 if repeated else 5) * spread and (repeated or abs(value) >= 99))
