"""What a cohort's other columns, such as age, achieve without any thermogram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.numbers import decimal_mark, is_missing, parse_numbers
from medseg_gui.modalities.thermal.cohort.labels import Row
from medseg_gui.modalities.thermal.cohort.performance import Estimate, auc_estimate

_MOST_CATEGORIES = 6


@dataclass(frozen=True)
class Covariate:
    name: str
    subjects: int
    auc: Estimate


def covariates_alone(rows: Sequence[Row], positive: Array) -> list[Covariate]:
    """Strongest first. Each column ranks the subjects in whichever direction suits it."""
    found = []
    for name in dict.fromkeys(name for row in rows for name in row):
        cells = np.array([row.get(name, "") for row in rows])
        given = np.array([not is_missing(cell) for cell in cells])
        classes = positive[given]
        if min(classes.sum(), (~classes).sum()) >= 3 and (rankings := _rankings(cells[given].tolist())):
            estimates = [auc_estimate(sign * each, classes) for each in rankings for sign in (1, -1)]
            found.append(Covariate(name, len(classes), max(estimates, key=lambda each: each.value)))
    return sorted(found, key=lambda each: -each.auc.value)


def _rankings(cells: list[str]) -> list[Array]:
    """The numbers, or each category against the rest. Free text and constants give none."""
    words = np.array([cell.casefold() for cell in cells])
    categories = np.unique(words)
    numbers = parse_numbers(cells, decimal_mark(cells) or ".").values
    if len(categories) > 1 and np.isfinite(numbers).mean() >= 0.9:
        return [np.where(np.isfinite(numbers), numbers, np.nanmedian(numbers))]
    return [(words == each).astype(float) for each in categories if 1 < len(categories) <= _MOST_CATEGORIES]
