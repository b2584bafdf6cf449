"""Aids to finding one's way through a study. Neither is a finding."""

import numpy as np

from medseg_gui.core.arrays import Array

_STRETCH = 500  # Frames that share one baseline of redness.
_LEAST_SPREAD = 0.05  # The smallest SD of redness, so that a very even study is not marked all over.
_SD_PER_MAD = 1.4826  # Of a normal distribution.
_SAME_MARK = 10  # Red frames this close together get one mark.


def redness_scores(features: Array) -> Array:
    """How far each frame's reddest spot stands out, in robust standard deviations."""
    values, usable = features["reddest"], features["usable"]
    stretches = np.array_split(np.flatnonzero(usable), max(1, int(usable.sum()) // _STRETCH))
    if not usable.any():
        return np.zeros(len(values))
    usual = np.array([np.median(values[frames]) for frames in stretches])
    # A long bleed must not become its own baseline.
    usual = np.minimum(usual, np.percentile(usual, 75) + 2 * _LEAST_SPREAD)
    excess = values - np.interp(np.arange(len(values)), [frames.mean() for frames in stretches], usual)
    return np.asarray(usable * excess / max(_LEAST_SPREAD, _SD_PER_MAD * np.median(np.abs(excess[usable]))))


def red_marks(scores: Array, threshold: float) -> Array:
    """The reddest frame of each unusually red stretch."""
    frames = np.flatnonzero(scores > threshold)
    stretches = np.split(frames, np.flatnonzero(np.diff(frames) > _SAME_MARK) + 1)
    return np.array([each[scores[each].argmax()] for each in stretches if len(each)], int)


def quick_view(features: Array, change: float, marks: Array) -> Array:
    """The frames that are left without near-duplicates. Slow changes add up, and marked frames stay."""
    steps = np.cumsum(features["change"], dtype=float) // change
    kept = (np.diff(steps, prepend=-1) > 0) & features["usable"]
    kept[marks] = True
    return np.flatnonzero(kept)
