"""How quickly a region rewarms from its coldest."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array

_LEAST_CHANGE = 1.0  # °C. A camera drifts by some tenths in minutes.
_FEWEST_FRAMES = 4
_MOST_TO_COME = 0.25  # Of the rise that was seen: no level further off is extrapolated.
_LEVEL = 0.02  # Of the rise: what the last sixth of a recording may add and still count as level.
_SHARES = 0.5, 1 - np.exp(-1)

Towards = Literal["before", "final"]


@dataclass(frozen=True)
class Recovery:
    """Times are in seconds from the coldest moment, temperatures in °C, and rates in °C a minute."""

    start: float | None = None
    """The coldest moment, in seconds from the first frame."""
    coldest: float | None = None
    target: float | None = None
    towards: Towards | None = None
    """Whether the target is the level before the cooling, or that at which the curve settles."""
    t50: float | None = None
    t63: float | None = None
    rate: float | None = None
    """The mean until 63 %."""
    mean_rate: float | None = None
    """The mean until the recording ends."""
    reason: str = ""
    """Why a number is missing."""


def recovery_of(seconds: Array | None, curve: Array) -> Recovery:
    if seconds is None:
        return Recovery(reason="no times")
    times, values = seconds[np.isfinite(curve)], curve[np.isfinite(curve)]
    if len(values) < _FEWEST_FRAMES:
        return Recovery(reason="too few frames")
    values = _without_spikes(values)
    lowest = int(values.argmin())
    before, times, coldest = values[:lowest], times[lowest:], float(values[lowest])
    rise = values[lowest:] - coldest
    if rise.max() < _LEAST_CHANGE or times[-1] == times[0]:
        return Recovery(reason="does not rewarm")
    seen = Recovery(float(times[0]), coldest, mean_rate=float(60 * rise[-1] / np.ptp(times)))
    towards: Towards = "before" if before.max(initial=coldest) > coldest + _LEAST_CHANGE else "final"
    whole = _level_before(before - coldest) if towards == "before" else _final_level(times, rise)
    if whole is None:
        return replace(seen, reason="does not settle")
    t50, t63 = (_crossing(times - times[0], rise, share * whole) for share in _SHARES)
    rate = 60 * _SHARES[1] * whole / t63 if t63 else None
    reason = "" if t63 else f"recovers only {100 * rise.max() / whole:.0f} %"
    return replace(seen, target=coldest + whole, towards=towards, t50=t50, t63=t63, rate=rate, reason=reason)


def _without_spikes(values: Array) -> Array:
    """A frame that lies well beyond both its neighbours, while they agree, is their mean."""
    earlier, middle, later = values[:-2], values[1:-1], values[2:]
    beyond = np.abs(middle - np.median([earlier, middle, later], axis=0))
    is_spike = beyond > np.maximum(2 * np.abs(later - earlier), _LEAST_CHANGE / 4)
    return np.asarray(np.r_[values[0], np.where(is_spike, (earlier + later) / 2, middle), values[-1]])


def _level_before(above: Array) -> float:
    return float(np.median(above[above > 0.9 * np.percentile(above[above > _LEAST_CHANGE], 90)]))


def _final_level(times: Array, rise: Array) -> float | None:
    """Aitken's extrapolation from three stretches of the second half. It is exact for an exponential."""
    even = np.linspace(times[0] + np.ptp(times) / 2, times[-1], 300)
    first, second, third = np.interp(even, times, rise).reshape(3, -1).mean(axis=1).tolist()
    if third < _LEAST_CHANGE:
        return None
    earlier, later = second - first, third - second
    if later < _LEVEL * third and not 0 < 2 * later < earlier:
        return float(third)
    to_come = later**2 / (earlier - later) if earlier > later else np.inf
    return float(third + to_come) if to_come <= _MOST_TO_COME * third else None


def _crossing(times: Array, rise: Array, level: float) -> float | None:
    if rise.max() < level:
        return None
    after = int(np.argmax(rise >= level))
    return float(np.interp(level, rise[after - 1 : after + 1], times[after - 1 : after + 1]))
