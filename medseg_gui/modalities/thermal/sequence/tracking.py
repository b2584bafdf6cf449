"""Where each part of the body is in each frame.

Rewarming skin changes all the time, and passes through the room's temperature, so the picture cannot be
followed. The edges that a frame does show are fitted to the outline in a key frame, which shows all of it.
"""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, as_points
from medseg_gui.modalities.thermal.automatic import tuning
from medseg_gui.modalities.thermal.automatic.body import room_temperature
from medseg_gui.modalities.thermal.measures.anatomy import main_parts, points_of

# Chosen on generated hands with seeds below 100. Lengths are shares of the root of a part's area.
_EDGE_POINTS = 320
_KEY_PERCENTILE = (
    85  # Of the masks' areas: the whole body, but no frame in which something else has joined it.
)
_REACHES = (0.15, 0.08, 0.04, 0.03, 0.02, 0.015, 0.015)  # Within which an edge pulls, step by step.
_ON_OUTLINE = 0.03
_LEAST_FOUND, _WELL_FOUND = 0.4, 0.85  # Of a part's share of the outline in sight.
_LEAST_IN_SIGHT = 0.3  # Of the key frame's outline: a frame that shows less is judged as if it showed this.
_STEADY_SIZE = 0.1  # How strongly a part keeps its size, which half an outline cannot tell.
_ROOM_JUMP = 2.0  # °C. A room does not change so much: the shutter was closed, or the camera not yet settled.
_STILL = np.eye(2, 3)


@dataclass(frozen=True, eq=False)
class Sighting:
    """What one frame shows by itself."""

    packed: bytes
    area: int
    edge: Array
    """(points, 2), spread over the outline."""
    spacing: float
    """Pixels of outline for each point."""
    middles: Array
    room: float | None
    limits: tuple[float, float]

    def mask(self, shape: tuple[int, ...]) -> Array:
        bits = np.unpackbits(np.frombuffer(zlib.decompress(self.packed), np.uint8), count=shape[0] * shape[1])
        return bits.reshape(shape).view(bool)


@dataclass(frozen=True, eq=False)
class Track:
    sightings: list[Sighting]
    parts: list[Array]
    """The masks of the body's parts in the key frame."""
    poses: Array
    """(frames, parts, 2, 3), from the key frame to each. NaN where a part was not found."""
    sound: Array
    """Whether each frame can be measured."""

    @property
    def nbytes(self) -> int:
        return self.poses.nbytes + sum(len(each.packed) + each.edge.nbytes for each in self.sightings)

    @property
    def followed(self) -> Array:
        """Whether each frame is sound, with all of the body found in it."""
        return np.asarray(self.sound & np.isfinite(self.poses).all(axis=(1, 2, 3)))

    @cached_property
    def limits(self) -> tuple[float, float]:
        """One range of the colour scale for all frames."""
        lows, highs = np.array([each.limits for each in self.sightings])[self.sound | ~self.sound.any()].T
        return float(lows.min()), float(highs.max())

    @property
    def first_whole(self) -> int:
        return int(self.followed.argmax())

    def mask_at(self, frame: int, celsius: Array) -> Array:
        """The frame's own, with the skin that is too like the room to be seen in it."""
        seen = self.sightings[frame]
        mask = seen.mask(celsius.shape)
        if seen.room is None or not self.sound[frame]:
            return mask
        unseen = cv2.inRange(celsius, seen.room - 2 * tuning.COLD, seen.room + 2 * tuning.COLD)
        for part, pose in zip(self.parts, self.poses[frame], strict=True):
            if np.isfinite(pose).all():
                shift = pose[:, :2] @ (0.5, 0.5) - 0.5  # OpenCV counts from pixel centres.
                carried = cv2.warpAffine(
                    part.view(np.uint8),
                    pose + np.outer(shift, (0, 0, 1)),
                    celsius.shape[::-1],
                    flags=cv2.INTER_NEAREST,
                )
                mask |= (carried & unseen).view(bool)
        return mask

    def carried(self, region: Region, frame: int) -> Region | None:
        """It moves with the part that it lies on, and stays put off the body. None where its part is lost."""
        if region.frame == frame or not self.parts:
            return replace(region, frame=frame)
        points = np.c_[region.points, np.ones(len(region.points))]
        drawn = self._found_nearest(min(region.frame, len(self.poses) - 1))
        for number, distances in enumerate(self._distances):
            in_key = points @ cv2.invertAffineTransform(self.poses[drawn, number]).T
            if _sampled(distances, np.vstack([in_key, in_key.mean(axis=0)])).min() < 2:
                moved = np.c_[in_key, points[:, 2]] @ self.poses[frame, number].T
                return (
                    replace(region, points=as_points(moved), frame=frame)
                    if np.isfinite(moved).all()
                    else None
                )
        return replace(region, frame=frame)

    def _found_nearest(self, frame: int) -> int:
        return int(self._all_found[np.abs(self._all_found - frame).argmin()])

    @cached_property
    def _all_found(self) -> Array:
        return np.flatnonzero(self.followed)

    @cached_property
    def _distances(self) -> list[Array]:
        return list(map(_signed_distances, self.parts))


def sighting_of(celsius: Array, mask: Array) -> Sighting:
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    edge = np.concatenate([np.empty((0, 1, 2), np.int32), *contours])[:, 0]
    edge = edge[((edge > 0) & (edge < np.array(mask.shape[::-1]) - 1)).all(axis=1)]
    step = len(edge) // _EDGE_POINTS + 1
    largest = sorted(contours, key=len)[-3:]
    middles = np.array([each[:, 0].mean(axis=0) for each in largest]).reshape(-1, 2)
    packed = zlib.compress(np.packbits(mask).tobytes(), 1)
    room = room_temperature(celsius, mask)
    return Sighting(
        packed,
        int(np.count_nonzero(mask)),
        edge[::step] + np.float32(0.5),
        step,
        middles,
        room,
        display_limits(celsius[::4, ::4], 0.1),
    )


def follow(sightings: list[Sighting], shape: tuple[int, ...], progress: Progress) -> Track:
    rooms = np.array([each.room for each in sightings], float)
    sound = ~(np.abs(rooms - _usual(rooms)) > _ROOM_JUMP)
    areas = np.array([each.area for each in sightings]) * sound
    if np.count_nonzero(areas) <= len(areas) // 10:
        return Track(sightings, [], np.empty((len(sightings), 0, 2, 3)), sound)
    key = int(np.flatnonzero(areas == np.percentile(areas[areas > 0], _KEY_PERCENTILE, method="higher"))[0])
    parts = main_parts(sightings[key].mask(shape))[:4]
    poses = np.full((len(sightings), len(parts), 2, 3), np.nan)
    for number, part in enumerate(parts):
        outline = _Outline(part, sightings[key])
        poses[key, number] = _STILL
        for frames in (range(key + 1, len(sightings)), range(key - 1, -1, -1)):
            last = _STILL
            for frame in progress.each(frames, "Following the body"):
                if sound[frame] and (found := outline.find(sightings[frame], last)) is not None:
                    poses[frame, number], last = cv2.invertAffineTransform(found), found
    return Track(sightings, parts, poses, sound)


def _usual(rooms: Array) -> Array:
    """The median of the frames around each, so that a slow drift is no jump."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(rooms, 30, constant_values=np.nan), 61)
    known = np.isfinite(around).sum(axis=1)
    return np.asarray(np.sort(around, axis=1)[np.arange(len(rooms)), known // 2])


class _Outline:
    """A part in the key frame. The matrices here lead from a frame to the key frame."""

    def __init__(self, part: Array, key: Sighting) -> None:
        distances = cv2.GaussianBlur(_signed_distances(part), (0, 0), 1)
        self._field = np.dstack([distances, *np.gradient(distances)[::-1]])
        self._size, self._middle = np.count_nonzero(part) ** 0.5, points_of(part[::2, ::2]).mean(axis=0) * 2
        self._length = max(1, self._found_length(key, _STILL))
        self._all_length = max(1, len(key.edge) * key.spacing)
        own = key.middles[np.hypot(*(key.middles - self._middle).T).argmin()]
        self._outline_middle = np.asarray(own)

    def find(self, seen: Sighting, last: Array) -> Array | None:
        """From where it last was, or failing that from the middle of each piece in sight."""
        if len(seen.edge) < 8:
            return None
        in_sight = min(max(len(seen.edge) * seen.spacing / self._all_length, _LEAST_IN_SIGHT), 1)
        best, most = None, _LEAST_FOUND * in_sight * self._length
        jumps = (np.c_[last[:, :2], self._outline_middle - last[:, :2] @ middle] for middle in seen.middles)
        for start in (last, *jumps):
            fitted = self._fitted(seen.edge, start)
            if (length := self._found_length(seen, fitted)) > (most if best is None else 1.2 * most):
                best, most = fitted, length
            if most > _WELL_FOUND * in_sight * self._length:
                break
        return best

    def _fitted(self, edge: Array, matrix: Array) -> Array:
        """Gauss–Newton on a shift, a turn and a change of size, with Tukey's weights."""
        for reach in _REACHES:
            points = edge @ matrix[:, :2].T + matrix[:, 2]
            distance, across, down = _sampled(self._field, points).T
            x, y = ((points - self._middle) / self._size).T
            slopes = np.stack([across, down, down * x - across * y, across * x + down * y], axis=1)
            weights = (1 - (distance / max(2, reach * self._size)) ** 2).clip(0) ** 2
            steadying = np.array([1e-3, 1e-3, 1e-4, _STEADY_SIZE / 100]) * (weights.sum() + 1)
            pull = slopes.T @ (weights * distance)
            pull[3] += steadying[3] * self._size * np.log(np.linalg.det(matrix[:, :2])) / 2
            *shift, turn, growth = -np.linalg.solve((slopes.T * weights) @ slopes + np.diag(steadying), pull)
            step = cv2.getRotationMatrix2D(
                self._middle, -np.degrees(turn / self._size), np.exp(growth / self._size)
            )
            matrix = step[:, :2] @ matrix + np.c_[np.zeros((2, 2)), step[:, 2] + shift]
        return matrix

    def _found_length(self, seen: Sighting, matrix: Array) -> float:
        distances = _sampled(self._field, seen.edge @ matrix[:, :2].T + matrix[:, 2])[:, 0]
        return np.count_nonzero(np.abs(distances) < max(1.5, _ON_OUTLINE * self._size)) * seen.spacing


def _signed_distances(part: Array) -> Array:
    """0 on the part's outermost pixels, and negative inside."""
    outside, inside = (cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 5) for each in (~part, part))
    return np.asarray(outside - np.minimum(inside - 1, 1e4).clip(0))


def _sampled(field: Array, points: Array) -> Array:
    where = (points[None] - 0.5).astype(np.float32)
    return np.asarray(cv2.remap(field, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0])
