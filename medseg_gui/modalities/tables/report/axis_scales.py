"""How a column is laid along an axis: plainly, by its logarithm, or as dates."""

import math
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Axis
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.readers.dates import date_text
from medseg_gui.numerics.density.robust import usual_range


@dataclass(frozen=True, eq=False)
class AxisScale:
    column: Column
    """Without a name, the row number."""
    logarithmic: bool
    low: float
    high: float
    groups: tuple[str, ...] = ()
    """The names along an axis of groups, each one unit wide."""

    @classmethod
    def fitting(cls, column: Column, rows: Array, logarithmic: bool | None = None) -> "AxisScale":
        """Around the usual values in these rows. By default, logarithmic if they are very skewed."""
        values = column.values[rows]
        if logarithmic is None:
            least, middle, top = np.percentile(values, (0, 50, 98))
            logarithmic = column.kind == "number" and least > 0 and top - middle > 5 * (middle - least)
        values = np.log10(values[values > 0]) if logarithmic else values
        low, high = usual_range(values)
        usual = values[(values >= low) & (values <= high)]
        margin = 0.04 * np.ptp(usual) or max(0.5, 1e-3 * abs(usual[0]))
        return cls(column, bool(logarithmic), float(usual.min() - margin), float(usual.max() + margin))

    def place(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(np.log10(values) if self.logarithmic else values)

    def value(self, places: Array) -> Array:
        return 10**places if self.logarithmic else places

    def of_rows(self, rows: Array) -> Array:
        return self.place(self.column.values[rows])

    def shows(self, places: Array) -> Array:
        return np.asarray((places >= self.low) & (places <= self.high))

    def centres(self, count: int) -> Array:
        return self.low + (np.arange(count) + 0.5) * (self.high - self.low) / count

    @property
    def axis(self) -> Axis:
        name, kind = self.column.name or "Data row", self.column.kind
        if self.groups:
            return Axis(
                name, "", (self.low, self.high), [(n + 0.5, group) for n, group in enumerate(self.groups)]
            )
        ticks = self._powers() if self.logarithmic else self._dates() if kind == "date" else None
        scale = "log scale" if self.logarithmic else "hour of the day" if kind == "time" else ""
        return Axis(name, ", ".join(filter(None, (self.column.unit, scale))), (self.low, self.high), ticks)

    def _powers(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        if span < 0.7:
            step = 10.0 ** math.floor(math.log10((10**self.high - 10**self.low) / 2))
            values = step * np.arange(math.ceil(10**self.low / step), 10**self.high / step)
            return [(math.log10(value), f"{value:,.10g}") for value in values[:: len(values) // 6 + 1]]
        factors = (1, 2, 5) if span < 2 else (1, 3) if span < 3 else (1,)
        powers = range(math.floor(self.low), math.ceil(self.high), int(span // 7) + 1)
        return [
            (power + math.log10(factor), f"{factor * 10.0**power:,g}")
            for power in powers
            for factor in factors
        ]

    def _dates(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        if span < 3:
            hours = next(step for step in (1 / 60, 1 / 12, 0.25, 1, 3, 6, 12, 24) if span * 24 / step <= 5)
            days = np.arange(math.ceil(self.low * 24 / hours), self.high * 24 / hours) * hours / 24
            return [(day, date_text(day, clock=True)[5 if span > 1 else 11 :]) for day in days.tolist()]
        unit = "Y" if span > 1000 else "M" if span > 90 else "D"
        ends = np.array([math.ceil(self.low), math.floor(self.high)]).astype("datetime64[D]")
        first, last = ends.astype(f"datetime64[{unit}]")
        moments = np.arange(first + (first < ends[0]), last + 1)
        moments = moments[:: (len(moments) - 1) // 3 + 1]
        return list(
            zip(moments.astype("datetime64[D]").astype(float).tolist(), map(str, moments), strict=True)
        )
