"""Each place's phase between its activations, and the points about which the phase turns."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

_SIGMA = 1.5  # Places. The blur carries the phase across a rotor's core, which hardly activates.
_LOOKS_PER_CYCLE = 12
_FARTHEST_STEP = 0.08  # Of the field's side, between two looks.
_SHORTEST_LIFE = 0.75  # Cycles.


@dataclass(frozen=True, eq=False)
class PhaseClock:
    places: Array
    place: Array
    activation: Array
    """With `place`: every activation, ordered by place and then by time."""
    cycle: float

    def at(self, frame: float) -> Array:
        """(rows, columns) in radians, rising from −π at one activation to π at the next."""
        count = np.count_nonzero(self.places)
        span = 2 * (self.activation.max() + abs(frame) + 1)
        following = np.searchsorted(
            self.place * span + self.activation, np.arange(count) * span + frame, "right"
        )
        before, after = (
            np.where(
                self.place[index % len(self.place)] == np.arange(count),
                self.activation[index % len(self.place)],
                np.nan,
            )
            for index in (following - 1, following)
        )
        before, after = np.where(before <= frame, before, np.nan), np.where(after > frame, after, np.nan)
        start = np.where(np.isnan(before), after - self.cycle, before)
        share = (frame - start) / (np.where(np.isnan(after), before + self.cycle, after) - start)
        grid = np.full(self.places.shape, np.nan, np.float32)
        grid[self.places] = np.where((share >= 0) & (share <= 1), (2 * share - 1) * np.pi, np.nan)
        return grid


@dataclass(frozen=True, eq=False)
class Rotor:
    """One singularity's track."""

    frames: Array
    points: Array
    """(looks, 2): x and y."""
    is_clockwise: bool


def singularities(phase: Array) -> list[tuple[Array, bool]]:
    """The x and y of each corner around which the phase makes a whole turn, and whether clockwise."""
    known = np.isfinite(phase)
    cosine, sine, support = (
        cv2.GaussianBlur(np.where(known, part, 0).astype(np.float32), (0, 0), _SIGMA)
        for part in (np.cos(phase), np.sin(phase), known)
    )
    angle = np.arctan2(sine, cosine)
    right, down = ((np.diff(angle, axis=axis) + np.pi) % (2 * np.pi) - np.pi for axis in (1, 0))
    turns = np.rint((right[:-1] + down[:, 1:] - right[1:] - down[:, :-1]) / (2 * np.pi))
    turns[support[1:, 1:] < 0.02] = 0
    # The phase is later where the wave has already been, so it falls in the direction of travel.
    return [(np.array([x + 1.0, y + 1.0]), bool(turns[y, x] < 0)) for y, x in np.argwhere(turns)]


def track_rotors(clock: PhaseClock, frames: int) -> list[Rotor]:
    step, reach = (
        max(1, round(clock.cycle / _LOOKS_PER_CYCLE)),
        max(3, _FARTHEST_STEP * max(clock.places.shape)),
    )
    tracks: list[list[tuple[int, Array, bool]]] = []
    open_tracks: list[list[tuple[int, Array, bool]]] = []
    for frame in range(0, frames, step):
        open_tracks = [track for track in open_tracks if frame - track[-1][0] <= 2 * step]
        for point, is_clockwise in singularities(clock.at(frame)):
            free = [track for track in open_tracks if track[-1][0] < frame and track[-1][2] == is_clockwise]
            distances = [np.hypot(*(track[-1][1] - point)) for track in free]
            if free and min(distances) <= reach:
                free[int(np.argmin(distances))].append((frame, point, is_clockwise))
            else:
                tracks.append([(frame, point, is_clockwise)])
                open_tracks.append(tracks[-1])
    return [
        Rotor(np.array([look[0] for look in track]), np.array([look[1] for look in track]), track[0][2])
        for track in tracks
        if track[-1][0] - track[0][0] >= _SHORTEST_LIFE * clock.cycle
    ]
