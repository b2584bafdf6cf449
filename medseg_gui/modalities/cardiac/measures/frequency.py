"""Each trace's dominant frequency."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

_SLOWEST = 0.8  # Of the rate at which a place is activated. A lower peak is drift, or the train's shape.
_LEAST_PERIODS = 4  # In the recording, where there are no beats to judge by.


def dominant_frequency(traces: Array) -> Array:
    """Cycles per frame at the peak of the Hann-windowed spectrum, from 1.5 cycles in the recording up."""
    frames = traces.shape[1]
    length = 2 * cv2.getOptimalDFTSize(frames)
    padded = np.zeros((len(traces), length), np.float32)
    padded[:, :frames] = (traces - traces.mean(axis=1, keepdims=True)) * np.hanning(frames).astype(np.float32)
    packed = cv2.dft(padded, flags=cv2.DFT_ROWS)  # Real and imaginary parts alternate, from the first bin.
    power = packed[:, 1:-1:2] ** 2 + packed[:, 2:-1:2] ** 2
    lowest = int(1.5 * length / frames)
    peak = power[:, lowest:-1].argmax(axis=1) + lowest
    before, at, after = (np.log(power[np.arange(len(power)), peak + step] + 1e-30) for step in (-1, 0, 1))
    shift = ((after - before) / np.maximum(2 * (2 * at - before - after), 1e-9)).clip(-0.5, 0.5)
    return np.where(traces.any(axis=1), (peak + 1 + shift) / length, np.nan)


def where_a_rate(frequency: Array, intervals: Array | None, frames: int) -> Array:
    """NaN where the peak is no rate of the tissue. `intervals` are each place's usual one, in frames."""
    is_rate = frequency * frames >= _LEAST_PERIODS if intervals is None else frequency * intervals >= _SLOWEST
    return np.where(is_rate, frequency, np.nan)
