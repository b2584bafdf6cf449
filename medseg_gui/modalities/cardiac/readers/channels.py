"""What the pictures themselves say of how frames belong together."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.recording import MIN_FRAMES, Frames

_SEAM = 2.0  # How many times the change between neighbouring frames a seam may be, and go unseen.
_TURNS = 3.0  # How many times more a frame differs from the next than from the one after, in two channels.


def continues(before: Frames, after: Frames) -> bool:
    """Whether one run of frames passes into the next as smoothly as its own frames follow one another."""
    if before.shape[1:] != after.shape[1:] or before.dtype != after.dtype:
        return False
    ending = before[-3:]
    changes = _changes(np.concatenate([ending, after[:3]]), 1)
    within = np.delete(changes, len(ending) - 1)
    return bool(changes[len(ending) - 1] <= _SEAM * within.max(initial=0))


def alternates(frames: Frames) -> bool:
    """Whether odd and even frames show two different pictures, wherever in the movie one looks."""
    if len(frames) < 2 * MIN_FRAMES:
        return False
    runs = [frames[start : start + 4] for start in np.linspace(0, len(frames) - 4, 9).astype(int)]
    apart = [_changes(run, 1).min() > _TURNS * _changes(run, 2).max() for run in runs]
    return bool(np.mean(apart) > 0.5)


def _changes(frames: Array, lag: int) -> Array:
    stride = max(frames.shape[1:3]) // 128 + 1
    sample = np.nan_to_num(frames[:, ::stride, ::stride].astype(float)).reshape(len(frames), -1)
    changes: Array = np.abs(sample[lag:] - sample[:-lag]).mean(axis=1)
    return changes
