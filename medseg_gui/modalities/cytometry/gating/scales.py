"""Values to places on a scale, where the axis runs from 0 to 1, and back; and the ticks of an axis."""

import math
from functools import lru_cache

import numpy as np
from flowutils import transforms
from numpy.typing import ArrayLike

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.gating.gates import Scale

BLOCK = 2**16
"""Events handled at a time, so that temporary arrays stay in the processor's cache."""
_HUGE = 1e15
_BIEX_CHANNELS = 4096
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def forward(scale: Scale, values: ArrayLike) -> Array:
    """Exact, and without the scale's bounds. On a log scale, zero and less lie far below the axis."""
    x, (top, decades, extra) = np.asarray(values, float), (scale.top, scale.decades, scale.extra)
    match scale.kind:
        case "linear":
            places = (x + extra) / (top + extra)
        case "log":
            places = np.log10(np.maximum(x, 1e-300) / top) / decades + 1
        case "arcsinh":
            stretched = np.arcsinh(x * math.sinh(decades * math.log(10)) / top)
            places = (stretched / math.log(10) + extra) / (decades + extra)
        case "biex":
            places = np.interp(x, *_biex_table(scale))
        case _:
            places = _by_flowutils(scale.kind, scale, x.clip(-_HUGE, _HUGE))
    return np.asarray(places)


def inverse(scale: Scale, places: ArrayLike) -> Array:
    y, (top, decades, extra) = np.asarray(places, float), (scale.top, scale.decades, scale.extra)
    if scale.kind == "linear":
        return np.asarray(y * (top + extra) - extra)
    y = y.clip(-20, 20)
    match scale.kind:
        case "log":
            values = top * 10 ** ((y - 1) * decades)
        case "arcsinh":
            stretched = (y * (decades + extra) - extra) * math.log(10)
            values = top * np.sinh(stretched) / math.sinh(decades * math.log(10))
        case "biex":
            values = np.interp(y, *_biex_table(scale)[::-1])
        case _:
            values = _by_flowutils(f"{scale.kind}_inverse", scale, y)
    return np.asarray(values)


def quick_forward(scale: Scale, values: Array) -> Array:
    """As float32 and within 1e-5, from a table that the top 16 bits of each value index."""
    values = np.ascontiguousarray(values, np.float32)
    places = np.empty_like(values)
    with np.errstate(invalid="ignore", over="ignore"):
        if scale.kind == "linear":
            np.add(values, np.float32(scale.extra), out=places)
            places *= np.float32(1 / (scale.top + scale.extra))
            return places
        offsets, slopes = _table(scale)
        for start in range(0, len(values), BLOCK):
            part, out = values[start : start + BLOCK], places[start : start + BLOCK]
            keys = (part.view(np.uint32) >> 16).astype(np.intp)
            np.multiply(slopes.take(keys), part, out=out)
            out += offsets.take(keys)
    return places


def bounded(scale: Scale, places: Array) -> Array:
    return places if scale.bounds == (None, None) else np.clip(places, scale.bounds[0], scale.bounds[1])


def is_valid(scale: Scale) -> bool:
    numbers = scale.top, scale.width, scale.decades, scale.extra
    if not (all(map(math.isfinite, numbers)) and scale.top > 0 and 0 < scale.decades <= 12):
        return False
    if scale.kind in ("logicle", "hyperlog"):
        widths_fit = -scale.width <= scale.extra <= scale.decades - 2 * scale.width + 1e-9
        return widths_fit and (scale.width > 0 or (scale.width == 0 and scale.kind == "logicle"))
    if scale.kind == "biex":
        return 0 <= scale.width < scale.decades
    return scale.extra > -(scale.top if scale.kind == "linear" else scale.decades)


@lru_cache(maxsize=256)
def ticks(scale: Scale, span: tuple[float, float] = (0, 1)) -> tuple[tuple[float, str], ...]:
    """Places with their text; minor ticks have none."""
    low, high = inverse(scale, span).tolist()
    if scale.kind == "linear" or span[1] - span[0] < 0.3:
        power = 10.0 ** math.floor(math.log10(max(high - low, 1e-12) / 4))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= (high - low) / 4.5)
        values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
        return tuple(zip(forward(scale, values).tolist(), map(_short, values), strict=True))
    high = float(inverse(scale, 1))
    zero = -1.0 if scale.kind == "log" else float(forward(scale, 0))
    found = [(zero, "0")]
    for exponent in range(math.ceil(math.log10(high)) - 12, math.ceil(math.log10(high)) + 1):
        for sign, prefix in ((1, ""), (-1, "−")):
            major, *minor = forward(scale, sign * 10.0**exponent * np.arange(1, 10)).tolist()
            if abs(major - zero) > 0.01:
                text = f"{prefix}10{str(exponent).translate(_SUPERSCRIPTS)}"
                found += [(major, text if abs(major - zero) > 0.1 else ""), *((at, "") for at in minor)]
    return tuple(sorted(tick for tick in found if 0 <= tick[0] <= 1))


def _short(value: float) -> str:
    size, letter = next((s, n) for s, n in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (0, "")) if abs(value) >= s)
    return f"{value / (size or 1):.4g}{letter}"


def _by_flowutils(name: str, scale: Scale, numbers: Array) -> Array:
    known = np.nan_to_num(numbers).reshape(-1, 1)
    result = getattr(transforms, name)(known, [0], scale.top, scale.decades, scale.width, scale.extra)
    return np.where(np.isnan(numbers), np.nan, result.reshape(numbers.shape))


@lru_cache(maxsize=64)
def _table(scale: Scale) -> tuple[Array, Array]:
    """The chord of the scale over each run of float32 values that share their top 16 bits."""
    sizes = (np.arange(0x7F80, dtype=np.uint32) << 16).view(np.float32).astype(float)
    first, last = np.searchsorted(sizes, [scale.top * 1e-13, scale.top * 1e6])
    runs = (np.arange(2**15) - first).clip(0, last - first - 2)
    offsets, slopes = [], []
    for knots in (sizes[first:last], -sizes[first:last]):
        places = forward(scale, knots)
        slope = np.diff(places) / np.diff(knots)
        offsets.append((places[:-1] - slope * knots[:-1])[runs])
        slopes.append(slope[runs])
    return np.concatenate(offsets).astype(np.float32), np.concatenate(slopes).astype(np.float32)


@lru_cache(maxsize=64)
def _biex_table(scale: Scale) -> tuple[Array, Array]:
    """FlowJo's values and their places, continued past both ends of the axis.

    The width is log10 of minus FlowJo's width basis. Zero falls on a whole one of 4,096 channels.
    """
    below, above = max(scale.extra, 0) + scale.width / 2, scale.decades - scale.width / 2
    zero = min(int(below * _BIEX_CHANNELS / (below + above)), _BIEX_CHANNELS // 2)
    decades = below * _BIEX_CHANNELS / zero if zero else above
    width, rise = scale.width / (2 * decades), math.log(10) * decades
    trials = np.geomspace(1e-6 * rise, rise, 20_000)
    fall = np.interp(0, 2 * np.log(trials / rise) + width * (trials + rise), trials)
    channels = np.arange(zero, 2 * _BIEX_CHANNELS)
    share = channels / (_BIEX_CHANNELS + 1)
    curve = np.exp(rise * share) - np.exp((rise + fall) * (width + below / decades) - fall * share)
    values = (curve - curve[0]) * scale.top / math.exp(rise)
    return np.r_[-values[:0:-1], values], np.r_[2 * zero - channels[:0:-1], channels] / _BIEX_CHANNELS
