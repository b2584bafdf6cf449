"""Frames that show the lamp and not the heart: a dim start, a dropped frame, a stimulation flash.

A heart's signal may rise within a frame, but it comes back slowly, through every level in between. Light
that is switched does not.
"""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.automatic import tuning
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.recording import MIN_FRAMES
from medseg_gui.modalities.cardiac.selection import runs_of


def tile_means(movie: Movie, progress: Progress) -> Array:
    """(frames, tiles): the brightness of each part of the field."""
    stride = max(movie.shape) // 128 + 1
    means = []
    for chunk in progress.each(movie.chunks(), "Checking frames"):
        frames = movie.read(chunk, stride)
        rows, columns = (_averaging(side) for side in frames.shape[1:])
        means.append((rows @ frames @ columns.T).reshape(len(frames), -1))
    return np.concatenate(means)


def find_bad_frames(tiles: Array) -> Array:
    """Boolean, for each frame."""
    brightness = tiles.mean(axis=1, dtype=float)
    bad = _apart(brightness)
    kept = np.flatnonzero(~bad)
    bad[kept[: _warming_up(brightness[kept])]] = True
    bad[kept[len(kept) - _warming_up(brightness[kept][::-1]) :]] = True
    kept = np.flatnonzero(~bad)
    bad[kept] = _pulses(tiles[kept]) | _pulses(-tiles[kept])
    return bad if np.count_nonzero(~bad) >= MIN_FRAMES else np.zeros_like(bad)


def _averaging(side: int) -> Array:
    tiles = min(tuning.TILES, side // 2)
    members = np.arange(side) * tiles // side == np.arange(tiles)[:, None]
    weights: Array = (members / members.sum(axis=1, keepdims=True)).astype(np.float32)
    return weights


def _apart(brightness: Array) -> Array:
    """Frames that a gap in brightness parts from the main body of frames, which is wider than that body."""
    ordered = np.sort(brightness)
    low, high = 0, len(ordered)
    while high - low > MIN_FRAMES:
        cut = low + 1 + int(np.diff(ordered[low:high]).argmax())
        darker, brighter = ordered[low:cut], ordered[cut:high]
        # Unlit frames may be the many, but they hardly vary.
        is_lit = darker[-1] >= tuning.UNLIT_SHARE * brighter[0] or len(brighter) < len(darker) / 5
        keeps_darker = is_lit and len(darker) > len(brighter)
        main, other = (darker, brighter) if keeps_darker else (brighter, darker)
        is_few = len(other) < len(main) / 3
        if brighter[0] - darker[-1] <= np.ptp(main) or (is_lit and not is_few):
            break
        low, high = (low, cut) if keeps_darker else (cut, high)
    apart: Array = (brightness < ordered[low]) | (brightness > ordered[high - 1])
    return apart


def _warming_up(brightness: Array) -> int:
    """How many first frames climb, from far below, to the range that the later frames keep to."""
    later = brightness[len(brightness) // 3 : 2 * len(brightness) // 3 + 1]
    if brightness[0] >= later.min() - tuning.WARM_UP_RANGES * np.ptp(later):
        return 0
    arrival = int(np.argmax(brightness >= later.min()))
    return arrival if brightness[0] < tuning.WARM_UP_SHARE * later.min() else 0


def _pulses(tiles: Array) -> Array:
    """Short runs in which some tile jumps up and drops back as suddenly."""
    steps = np.diff(tiles, axis=0)
    noise = np.percentile(np.abs(steps), 70, axis=0) + 1e-4 * np.ptp(tiles, axis=0)
    # In a quiet tile, video compression makes such steps too, but far smaller than anything that matters.
    least = np.maximum(tuning.FLASH_SIGMAS * noise, tuning.FLASH_LEAST * np.ptp(tiles, axis=0).max())
    pulses = []
    for last, tile in np.argwhere(-steps > least):
        start = max(0, last - tuning.LONGEST_FLASH)
        rises = steps[start:last, tile]
        if not (rises.size and rises.max() > least[tile]):
            continue
        first = start + 1 + int(rises.argmax())
        around = tiles[max(0, first - 2) : last + 3, tile]
        edge = tuning.FLASH_EDGE * np.ptp(around)
        if min(rises.max(), -steps[last, tile]) > edge:
            # A frame at either end may have caught part of the flash.
            early = first > 1 and steps[first - 2, tile] > least[tile] / 2
            late = last + 1 < len(steps) and -steps[last + 1, tile] > least[tile] / 2
            pulses.append((first, first - early, last + late))
    return _simultaneous(np.array(pulses, int).reshape(-1, 3), len(tiles))


def _simultaneous(pulses: Array, count: int) -> Array:
    """Light reaches all its tiles in one frame, where a wave, however square, takes time to cross them."""
    bad = np.zeros(count, bool)
    for _, first, last in pulses:
        bad[first : last + 1] = True
    for run in runs_of(np.flatnonzero(bad)):
        jumps = pulses[(pulses[:, 0] >= run.start) & (pulses[:, 0] < run.stop), 0]
        bad[run.start : run.stop] = np.bincount(jumps).max() >= tuning.FLASH_AT_ONCE * len(jumps)
    return bad if bad.mean() < tuning.MOST_FLASHING else np.zeros_like(bad)
