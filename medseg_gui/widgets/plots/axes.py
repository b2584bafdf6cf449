"""A figure's ranges and ticks, and the mapping between its values and the page."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Axis, Band, Boxes, Figure, Layer, Numbers, Picture, Rule

Span = tuple[float, float]
"""The values at the left and right, or at the bottom and top."""


@dataclass(frozen=True)
class Frame:
    """Where a figure's data lies on the page."""

    box: QRectF
    x: Span
    y: Span

    def across(self, values: Numbers | float) -> Array:
        return _scale(values, self.x, self.box.left(), self.box.width())

    def down(self, values: Numbers | float) -> Array:
        return _scale(values, self.y, self.box.bottom(), -self.box.height())

    def place(self, x: float, y: float) -> QPointF:
        return QPointF(float(self.across(x)), float(self.down(y)))

    def value_at(self, point: QPointF) -> tuple[float, float]:
        right, up = (
            (point.x() - self.box.left()) / self.box.width(),
            (self.box.bottom() - point.y()) / self.box.height(),
        )
        return self.x[0] + right * (self.x[1] - self.x[0]), self.y[0] + up * (self.y[1] - self.y[0])


def spans_of(figure: Figure) -> tuple[Span, Span]:
    def span(axis: Axis, index: int) -> Span:
        low, high = axis.limits or _padded([_extents(layer)[index] for layer in figure.layers])
        if not high > low:
            low, high = low - max(0.5, abs(low) * 1e-3), low + max(0.5, abs(low) * 1e-3)
        return (high, low) if axis.inverted else (low, high)

    return span(figure.x, 0), span(figure.y, 1)


def ticks_of(axis: Axis, span: Span, room: float) -> list[tuple[float, str]]:
    """The axis's own ticks, or at most `room` round ones."""
    low, high = sorted(span)
    if axis.ticks is not None:
        return [(value, text) for value, text in axis.ticks if low <= value <= high]
    rough = (high - low) / max(room, 2)
    if not 0 < rough < math.inf:
        return []
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= rough)
    digits = max(0, -math.floor(math.log10(step) + 1e-9))
    figures = 2 + max(0, math.ceil(math.log10(max(-low, high) / step)))
    style = f",.{digits}f" if digits < 6 and max(-low, high) < 1e9 else f".{figures}g"
    values = (count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, format(value, style)) for value in values]


def _scale(values: Numbers | float, span: Span, start: float, length: float) -> Array:
    # Clipped, because Qt drops shapes with a corner very far off the page.
    places = start + (np.asarray(values, float) - span[0]) * (length / (span[1] - span[0]))
    return np.asarray(np.clip(places, -1e6, 1e6))


def _extents(layer: Layer) -> tuple[Array, Array]:
    if isinstance(layer, Picture):
        return np.array(layer.bounds[:2]), np.array(layer.bounds[2:])
    if isinstance(layer, Boxes):
        return np.r_[layer.left, layer.right], np.r_[layer.bottom, layer.top]
    if isinstance(layer, Band):
        return np.asarray(layer.x), np.r_[layer.low, layer.high]
    if isinstance(layer, Rule):
        return np.array([layer.x], float), np.array([layer.y], float)
    return np.atleast_1d(layer.x), np.atleast_1d(layer.y)


def _padded(parts: list[Array]) -> Span:
    values = np.concatenate([[np.nan], *parts])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    return low - 0.04 * (high - low), high + 0.04 * (high - low)
