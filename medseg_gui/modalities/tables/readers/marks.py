"""Values that may stand for a missing one: 0, −200 or 999, and the words "None", "-" and "NA".

A value is kept unless the evidence against it is strong. The doubtful ones are put to the user.
"""

import re
from collections.abc import Collection, Mapping

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.column import Mark
from medseg_gui.modalities.tables.headings import has, vocabulary

NOTHING = vocabulary("none nil kein keine aucun aucune ninguno nessuno geen")

_LOW_CODE = re.compile(r"0|-([1-9]0*|9+[78]?|8+|7+)(\.9+)?")
_HIGH_CODE = re.compile(r"(9{2,}[78]?|8{3,}|7{3,})(\.9+)?")
_NEVER_ZERO = vocabulary(
    "glucose glukose glucosa glycémie cholesterol cholesterin chol bmi weight gewicht poids peso height "
    "größe pressure bp sbp dbp systolic diastolic blutdruck pulse sodium natrium potassium kalium "
    "creatinine kreatinin albumin hb haemoglobin hemoglobin haematocrit hematocrit ph spo2"
)
_AMOUNT = vocabulary(
    "dose dosis intake infusion given gain loss change delta diff difference drop increase urine urinary "
    "support score drug supplement excess"
)
_SIGNS = vocabulary("+ ++ +++ ± +/- (+) 1+ 2+ 3+ pos positive positiv")
_BESIDE_SODIUM = vocabulary("k cl ca hco3 co2 po4 phos crea urea bun glu hb")
_BESIDE_NORTH_AMERICA = vocabulary("eu as af sa oc emea apac latam")

# Chosen by eye, on the development half of the sweep and the clinical tables.
_LEAST_VALUES = 8  # Distinct ones beside the code.
_GAP_STEPS = 5  # A code lies beyond a gap of so many usual steps.
_ZERO_GAP = 0.25  # The least other value over the median, from which zeros stand apart.
_SURE_GAP = 3  # In interquartile ranges.
_NEAR_ZERO = 0.25  # The least value over the median, up to which a count trails off to nothing.


def number_marks(name: str, values: Array) -> list[Mark]:
    """Code-like values at either end of these finite ones, with a wide gap before the rest."""
    found: list[Mark] = []
    for code, order, end in ((_LOW_CODE, 1, np.min), (_HIGH_CODE, -1, np.max)):
        if not len(values) or not code.fullmatch(spelt(end(values))):
            continue
        distinct, counts = (part[::order] for part in np.unique(values, return_counts=True))
        for taken in (3, 2, 1):
            coded = all(code.fullmatch(spelt(value)) for value in distinct[:taken])
            if not coded or len(distinct) < taken + _LEAST_VALUES:
                continue
            rest = np.repeat(distinct[taken:], counts[taken:])
            step = np.median(np.abs(np.diff(distinct[taken : taken + 20])))
            if abs(rest[0] - distinct[taken - 1]) > _GAP_STEPS * step:
                marks = zip(distinct[:taken], counts[:taken].tolist(), strict=True)
                found += filter(None, (_judged(name, value, count, rest) for value, count in marks))
                break
    return found


def means_zero(values: Array) -> bool:
    """Whether "None" beside these finite values is their zero: they trail off to it, and lack it."""
    return bool(len(values) and 0 < values.min() <= _NEAR_ZERO * np.median(values))


def word_marks(counts: Mapping[str, int], others: Collection[str]) -> list[Mark]:
    """For the marks of a missing value in a category that may be values here. `others` are in lower case."""
    found = []
    for text, count in counts.items():
        if text in ("-", "–") and _SIGNS.intersection(others):
            found.append(Mark(text, count, False, "sure"))
        elif text in ("-", "–") and len(others) == 1:  # As in a column of ticks.
            found.append(Mark(text, count, False, "doubtful"))
        elif text == "NA":
            shared = max(len(words.intersection(others)) for words in (_BESIDE_SODIUM, _BESIDE_NORTH_AMERICA))
            if shared >= min(2, len(others)) > 0:
                found.append(Mark(text, count, False, "sure"))
            elif len(others) > 1 and all(len(other) == 2 and other.isalpha() for other in others):
                found.append(Mark(text, count, True, "doubtful"))
    return found


def spelt(value: float) -> str:
    return f"{value + 0:.10g}"


def _judged(name: str, value: float, count: int, rest: Array) -> Mark | None:
    """`rest` starts with the value nearest to this one."""
    lower, middle, upper = np.quantile(rest, (0.25, 0.5, 0.75))
    gap, spread = abs(rest[0] - value), upper - lower
    if value == 0:
        sure = has(name, _NEVER_ZERO) and not has(name, _AMOUNT)
        if gap <= (_ZERO_GAP / 2 if sure else _ZERO_GAP) * middle or (count > len(rest) and not sure):
            return None
    elif value < 0 <= rest[0]:
        sure = count > 1 and (gap > spread or value <= -99 or gap > _ZERO_GAP * middle)
        sure = sure or (value <= -99 and gap > spread)
    elif gap <= spread:
        return None
    else:
        sure = gap > (_SURE_GAP if count > 1 else 5 * _SURE_GAP) * spread and abs(value) >= 99
    return Mark(spelt(value), count, bool(sure), "sure" if sure else "doubtful")
