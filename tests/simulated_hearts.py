"""The cases of the excitable-medium simulation, and what is true in them, worked out by plain loops."""

import cv2
import numpy as np

CASES = {
    "paced": {},
    "scar and electrode": {"scar": True, "electrode": True},
    "premature beat": {"premature": 142},
    "alternans": {"cycle": 165, "alternans": 0.12},
    "regional 2:1 block": {"slow_region": True, "cycle": 170},
    "calcium": {"dye": "calcium", "signal": 0.5},
    "dim": {"photons": 2000},
    "contraction 1 px": {"contraction": 1},
    "contraction 3 px": {"contraction": 3},
    "contraction 5 px": {"contraction": 5},
    "contraction 3 px, scar and electrode": {"contraction": 3, "scar": True, "electrode": True},
}


def interior(heart, margin=5):
    """Tissue with a wave, away from its rim."""
    square = np.ones((2 * margin + 1,) * 2, np.uint8)
    return cv2.erode((heart.mask() & ~heart.silent()).view(np.uint8), square).view(bool)


def true_beats(trace, level=0.8):
    """The half-height time and the duration, in frames, of each beat of a trace without noise."""
    decided = np.flatnonzero((trace < 0.3) | (trace > 0.6))
    starts = decided[1:][np.diff((trace[decided] > 0.6).astype(int)) > 0]
    for start, end in zip(starts, [*starts[1:], len(trace)], strict=False):
        foot = max(0, start - 25)
        peak = start + trace[start:end].argmax()
        rest, top = trace[foot : start + 1].min(), trace[peak]
        half, low = (rest + top) / 2, top - level * (top - rest)
        up = peak - np.argmax(trace[peak::-1] < half)
        onset = up + (half - trace[up]) / (trace[up + 1] - trace[up])
        down = peak + np.argmax(trace[peak:end] < low)
        offset = down - (low - trace[down]) / (trace[down - 1] - trace[down]) if down > peak else np.nan
        yield onset, offset - onset


def truth(heart):
    """Maps of mean APD80 in ms and of the number of beats, in the interior."""
    wave, (durations, counts) = heart.true_wave(), np.full((2, heart.size, heart.size), np.nan)
    for row, column in np.argwhere(interior(heart)):
        beats = np.array(list(true_beats(wave[:, row, column])))
        durations[row, column] = np.nanmean(beats[:, 1]) * 1000 / heart.fps
        counts[row, column] = len(beats)
    return durations, counts


def away_from_block(counts, margin=5):
    """A line of block is a rim too: beats there are graded, and it is arguable which of them count."""
    square = np.ones((2 * margin + 1,) * 2, np.uint8)
    most, fewest = (cv2.dilate(np.nan_to_num(sign * counts, nan=-1e3), square) for sign in (1, -1))
    return most + fewest < 2
