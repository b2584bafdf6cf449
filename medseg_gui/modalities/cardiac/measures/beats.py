"""Groups upstrokes into beats by following each wave from place to neighbouring place."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.measures.upstrokes import Upstrokes

# Shares of the places that have a signal, chosen with the thresholds for upstrokes.
_LEAST_PIECE = 0.01  # Smaller patches that activate on their own are noise.
_LEAST_BEAT = 0.1
_LEAST_CLEAR = 0.04
_LEAST_WHOLE = 0.8  # Of the fullest beat, for one that the recording's start or end may have cut off.
_FAINT_BEAT = 0.3  # Of the steepest upstroke in each trace.
_ECHO = 0.5  # Of the steepness that the beat has elsewhere.
_EXCITED = 0.35  # Of a trace's range.
_PHASES = 50


@dataclass(frozen=True, eq=False)
class Beats:
    upstroke: Array
    """(beats, places): the number of each place's upstroke in each beat, or −1."""
    kept: Array
    """The upstrokes that belong to some wave, even one that is cut off, in their own order."""
    is_reentrant: bool
    """Whether a wave comes back to places that it has activated."""


def group_beats(upstrokes: Upstrokes, places: Array, frames: int) -> Beats:
    place, frame, count = upstrokes.place, upstrokes.frame, len(upstrokes.faintest)
    active = len(np.unique(place))
    waves = _connected(len(place), *_neighbours(upstrokes, places, frames))
    order = np.argsort(waves, kind="stable")
    sizes = np.bincount(waves)
    order = order[sizes[waves[order]] > _LEAST_PIECE * active]
    pieces = np.split(order, np.flatnonzero(np.diff(waves[order])) + 1) if order.size else []
    turns = [_turns(piece, place, frame) for piece in pieces if upstrokes.is_clear[piece].any()]
    groups = _merged([turn for each in turns for turn in each], place, frame, upstrokes.rise)
    groups = [_without_echoes(each, upstrokes, active) for each in groups]
    groups = [each for each in groups if _is_credible(each, upstrokes, active)]
    kept = np.sort(np.concatenate([np.zeros(0, int), *groups]))
    rows = [_one_for_each_place(each, place, frame, count) for each in groups]
    covered = [np.count_nonzero(row >= 0) for row in rows]
    whole = [
        row
        for row, members, size in zip(rows, groups, covered, strict=True)
        if size >= _LEAST_BEAT * active
        and not (
            size < _LEAST_WHOLE * max(covered) and touches_an_end(frame[members], frames, upstrokes.rise)
        )
    ]
    is_reentrant = any(len(each) > 1 and sum(map(len, each)) > active / 2 for each in turns)
    return Beats(np.array(whole, int).reshape(-1, count), kept, is_reentrant)


def _without_echoes(members: Array, upstrokes: Upstrokes, active: int) -> Array:
    """Beside a line of block, tissue that has not recovered shows a bump from its neighbours' beat."""
    steepness = upstrokes.steepness[members]
    is_unready = (upstrokes.take_off[members] > _EXCITED) | (len(members) < _LEAST_WHOLE * active)
    is_echo = is_unready & (steepness < _ECHO * np.percentile(steepness, 75))
    own: Array = members[~is_echo]
    return own


def _is_credible(members: Array, upstrokes: Upstrokes, active: int) -> bool:
    """A faint beat counts only if most of the tissue shows it, for a lamp's flicker is as large."""
    is_faint = np.median(upstrokes.steepness[members]) < _FAINT_BEAT
    is_clear = upstrokes.is_clear[members].sum() > _LEAST_CLEAR * active
    return bool(is_clear and not (is_faint and len(members) < active / 2))


def touches_an_end(times: Array, frames: int, rise: int) -> bool:
    """Whether a wave may have begun before the recording did, or gone on after it."""
    first, last = np.percentile(times, [2, 98])
    return bool(min(first, frames - 1 - last) < 2 * rise + 2)


def _neighbours(upstrokes: Upstrokes, places: Array, frames: int) -> tuple[Array, Array]:
    """Pairs of upstrokes in adjacent places that are too close in time to belong to different beats."""
    place, frame = upstrokes.place, upstrokes.frame
    intervals = np.diff(frame[upstrokes.is_clear])[np.diff(place[upstrokes.is_clear]) == 0]
    tolerance = max(2.0, np.percentile(intervals, 5) / 6) if intervals.size else frames / 12
    row, column = (where[place] for where in np.nonzero(places))
    width, span = places.shape[1] + 1, 3 * frames
    keys = (row * width + column) * span + frame
    starts, ends = [], []
    for offset in (span, width * span):
        nearest = np.searchsorted(keys, keys + offset - tolerance).clip(max=len(keys) - 1)
        is_near = np.abs(keys[nearest] - keys - offset) <= tolerance
        starts.append(np.flatnonzero(is_near))
        ends.append(nearest[is_near])
    return np.concatenate(starts), np.concatenate(ends)


def _connected(count: int, starts: Array, ends: Array) -> Array:
    """Each node's component. SciPy's takes longer to import than the whole analysis takes to run."""
    root = np.arange(count)
    while (apart := root[starts] != root[ends]).any():
        starts, ends = starts[apart], ends[apart]
        root[np.maximum(root[starts], root[ends])] = np.minimum(root[starts], root[ends])
        while (root != (higher := root[root])).any():
            root = higher
    return root


def _turns(members: Array, place: Array, frame: Array) -> list[Array]:
    """A wave that returns to its places, cut into turns at the point of its cycle when least activates."""
    counts = np.bincount(place[members])
    usual = np.bincount(counts[counts > 0]).argmax()
    if usual < 2:
        return [members]
    regular = frame[members][counts[place[members]] == usual].reshape(-1, usual)
    intervals = np.diff(regular, axis=1)
    rhythm = regular[np.abs(intervals - np.median(intervals, axis=0)).sum(axis=1).argmin()]
    times = np.r_[2 * rhythm[0] - rhythm[1], rhythm, 2 * rhythm[-1] - rhythm[-2]]
    phase = np.interp(frame[members], times, np.arange(len(times)))
    busy = np.bincount((phase % 1 * _PHASES).astype(int), minlength=_PHASES)[:_PHASES]
    # Of equally quiet points the middle one is taken, by letting far neighbours count a little.
    steps = np.abs((np.arange(_PHASES)[:, None] - np.arange(_PHASES) + _PHASES // 2) % _PHASES - _PHASES // 2)
    turn = np.floor(phase - ((0.4**steps @ busy).argmin() + 0.5) / _PHASES)
    return [members[turn == number] for number in np.unique(turn)]


def _merged(pieces: list[Array], place: Array, frame: Array, rise: int) -> list[Array]:
    """In order of time. Pieces of one beat, which scar or block keeps apart, lie in different places."""
    groups: list[Array] = []
    spans: list[tuple[float, float]] = []
    for piece in sorted(pieces, key=len, reverse=True):
        first, last = frame[piece].min(), frame[piece].max()
        gaps = [max(start - last, first - end) - (end - start) for start, end in spans]
        for index in np.argsort(gaps)[:2]:
            if gaps[index] <= 2 * rise and np.isin(place[piece], place[groups[index]]).mean() < 0.2:
                groups[index] = np.r_[groups[index], piece]
                break
        else:
            groups.append(piece)
            spans.append((first, last))
    return sorted(groups, key=lambda members: frame[members].mean())


def _one_for_each_place(members: Array, place: Array, frame: Array, count: int) -> Array:
    """Of two upstrokes in one trace, the nearer to the beat's middle stays."""
    members = members[np.argsort(-np.abs(frame[members] - frame[members].mean()))]
    row = np.full(count, -1)
    row[place[members]] = members
    return row
