"""An excitable sheet, after Mitchell and Schaeffer (2003). Times are in ms, and lengths in cells."""

from collections.abc import Sequence

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

_STEPS_PER_MS = 10
_TAU_IN, _TAU_OUT, _GATE = 0.3, 6.0, 0.13  # The paper's.
_STIMULUS_MS, _STIMULUS_CURRENT = 2, 0.5


def voltages(
    tau_close: Array,
    tau_open: float,
    diffusion: tuple[float, float],
    stimuli: Sequence[tuple[int, Array]],
    duration: int,
    alternans: float = 0,
) -> Array:
    """(ms, rows, columns) from 0 at rest to nearly 1.

    `tau_close` sets each cell's action potential duration; a cell where it is 0 is dead. `diffusion` is
    along x and y, and each stimulus is a time and the cells that it reaches. `alternans` lengthens and
    shortens `tau_close` by that share in turn, as alternating calcium does.
    """
    step = np.float32(1 / _STEPS_PER_MS)
    across, down = (step * each for each in diffusion)
    spread = np.array([[0, down, 0], [across, 1 - 2 * (across + down), across], [0, down, 0]], np.float32)
    spread[1, 1] -= step / _TAU_OUT
    alive = (tau_close > 0).astype(np.float32)
    closings = [np.exp(-0.5 / (tau_close * (1 + each)).clip(min=1)) for each in (-alternans, alternans)]
    opening = np.float32(0.5 / tau_open)
    voltage, gate = np.zeros_like(alive), alive.copy()
    history = np.empty((duration, *alive.shape), np.float32)
    for time in range(duration):
        history[time] = voltage
        currents = [cells for start, cells in stimuli if start <= time < start + _STIMULUS_MS]
        closing = closings[sum(start <= time for start, _ in stimuli) % 2].astype(np.float32)
        for _ in range(2):  # The gate is slow, and moves every half millisecond.
            inward = gate * (step / _TAU_IN)
            for _ in range(_STEPS_PER_MS // 2):
                reaction = inward * voltage * voltage * (1 - voltage)
                voltage = cv2.filter2D(voltage, -1, spread, borderType=cv2.BORDER_REPLICATE) + reaction
                for cells in currents:
                    voltage[cells] += step * _STIMULUS_CURRENT * (1 - voltage[cells])
            gate = np.where(voltage < _GATE, gate + opening * (alive - gate), gate * closing)
        voltage[voltage < 1e-6] = 0  # Numbers that underflow are slow.
    return history


def following(drive: Array, rise: float, fall: float) -> Array:
    """What lags behind a drive along its first axis, with these time constants: calcium, or tension."""
    followed = np.zeros_like(drive)
    for time in range(1, len(drive)):
        gap = drive[time] - followed[time - 1]
        followed[time] = followed[time - 1] + gap / np.where(gap > 0, np.float32(rise), np.float32(fall))
    return followed
