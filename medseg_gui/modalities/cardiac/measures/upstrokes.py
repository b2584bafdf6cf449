"""Finds every upstroke of every trace by its steepness, whatever level it starts from."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.measures.conditioning import Signals, smooth

# Chosen on the COSMAS movies and on simulated hearts with seeds below 100. Each pair is a number of standard
# deviations of noise, and a share of the trace's steepest upstroke.
_FAINT = 3.0, 0.1  # Enough where the neighbours show a beat.
_CLEAR = 5.0, 0.17  # Enough to show one.
_LEAST_FALL = 0.04  # Of the trace's range, between two upstrokes. Less is one upstroke in two steps.
_RISEN = 0.7  # The share of a trace's range that it gains within its rise time.


@dataclass(frozen=True, eq=False)
class Upstrokes:
    """One entry for each, ordered by place and then by time."""

    place: Array
    frame: Array
    is_clear: Array
    steepness: Array
    """As a share of the steepest in its trace."""
    take_off: Array
    """The level that it starts from: 0 at rest, and 1 at the top of its trace."""
    faintest: Array
    """For each place, the steepness that would be clear there."""
    rise: int
    """The frames that a typical upstroke takes."""


def find_upstrokes(signals: Signals, usable: Array) -> Upstrokes:
    rise = _rise_time(signals.traces[np.flatnonzero(usable)[:: np.count_nonzero(usable) // 64 + 1]])
    reach, sigma = (rise + 1) // 2, rise / 4
    traces = smooth(signals.traces, sigma)
    gains = np.zeros_like(traces)
    np.subtract(traces[:, 2 * reach :], traces[:, : -2 * reach], out=gains[:, reach:-reach])
    steepest, noise = gains.max(axis=1).clip(min=1e-20), np.sqrt(2) * signals.noise(sigma)
    faint, clear = (np.maximum(sigmas * noise, share * steepest) for sigmas, share in (_FAINT, _CLEAR))
    is_peak = gains == cv2.dilate(gains, np.ones((1, 4 * reach + 3), np.uint8))
    found = np.flatnonzero(is_peak & (gains > np.where(usable, faint, np.inf).astype(np.float32)[:, None]))
    # Of the steps of one upstroke, the steepest stands for it.
    upstroke = np.cumsum(_follows_a_fall(traces, found, reach, signals.height))
    by_steepness = np.lexsort((-gains.ravel()[found], upstroke))
    found = found[by_steepness[np.diff(upstroke, prepend=0) > 0]]
    place, frame = np.divmod(found, traces.shape[1])
    gain = gains.ravel()[found]
    start = 1 - (traces.max(axis=1)[place] - traces[place, frame - reach]) / signals.height[place]
    return Upstrokes(place, frame, gain > clear[place], gain / steepest[place], start, clear / steepest, rise)


def _rise_time(traces: Array) -> int:
    if not len(traces):
        return 1
    height = np.ptp(smooth(traces, 1), axis=1).clip(min=1e-20)
    lag = 1
    while (
        lag < traces.shape[1] // 8
        and np.median((traces[:, lag:] - traces[:, :-lag]).max(1) / height) < _RISEN
    ):
        lag += 1 + lag // 6
    return lag


def _follows_a_fall(traces: Array, found: Array, reach: int, height: Array) -> Array:
    if len(found) < 2:
        return np.ones(len(found), bool)
    flat, place = traces.ravel(), found // traces.shape[1]
    feet = np.maximum(found[1:] - reach, found[:-1] + 1)
    summits = np.maximum.reduceat(flat, np.stack([found[:-1], feet], axis=1).ravel())[::2]
    take_off = np.minimum(flat[feet], flat[np.maximum(feet - reach, found[:-1] + reach)])
    falls: Array = np.r_[
        True, (place[1:] != place[:-1]) | (summits - take_off > _LEAST_FALL * height[place[1:]])
    ]
    return falls
