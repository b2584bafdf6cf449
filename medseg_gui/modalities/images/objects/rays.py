"""Outlines around a click, found along rays from it.

Speckle and pale streaks break a thing into regions that merge with their neighbours first, so that the
merge tree never holds it. A smooth path round the click closes such gaps.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point, rasterise

# Chosen on half the benchmark's pictures. Along a ray, each ring lies `_GROWTH` times as far as the last.
_RAYS, _FIRST_RADIUS, _GROWTH = 64, 2.0, 1.04
_FARTHEST = 0.75  # Of the picture's longer side.
_BAND, _STRIDE = 32, 6  # Rings: one outline is sought in each band, and the bands start so far apart.
_EDGE = 4  # Rings on either side of an edge.
_BEND, _STEEPEST = 0.015, 3  # The cost of a squared change of ring from ray to ray, and the most change.
_FILLING = 0.08  # The weight of holding what looks like the middle, beside that of the edge.
_ANGLES = np.arange(_RAYS) * 2 * np.pi / _RAYS


@dataclass(frozen=True, eq=False)
class Rays:
    """A grid of rays and rings around a point of a picture."""

    centre: Point
    shape: tuple[int, int]

    @cached_property
    def radii(self) -> Array:
        count = np.log(_FARTHEST * max(self.shape) / _FIRST_RADIUS) / np.log(_GROWTH)
        return np.asarray(_FIRST_RADIUS * _GROWTH ** np.arange(max(int(count), _BAND)))

    @cached_property
    def areas(self) -> Array:
        """(rays, rings), in pixels. A cell off the picture has none."""
        x, y = self.places(self.radii[None])
        within = (x >= 0) & (x < self.shape[1]) & (y >= 0) & (y < self.shape[0])
        return np.asarray(within * self.radii**2 * np.log(_GROWTH) * 2 * np.pi / _RAYS, np.float32)

    def places(self, radii: Array, angles: Array = _ANGLES) -> tuple[Array, Array]:
        """x and y of radii that have a row for each angle."""
        x, y = self.centre
        return x + np.cos(angles)[:, None] * radii, y + np.sin(angles)[:, None] * radii

    def ray_of(self, point: Point) -> int:
        across, down = np.subtract(point, self.centre)
        return int(np.round(np.arctan2(down, across) / _ANGLES[1])) % _RAYS

    def ring_of(self, point: Point) -> int:
        return int(np.searchsorted(self.radii, np.hypot(*np.subtract(point, self.centre))))

    def nearest(self, picture: Array) -> Array:
        x, y = self.places(self.radii[None])
        return np.asarray(
            picture[y.astype(int).clip(0, self.shape[0] - 1), x.astype(int).clip(0, self.shape[1] - 1)]
        )

    def means(self, picture: Array) -> Array:
        """Each cell's, from eight points in it."""
        angles = (np.arange(4 * _RAYS) - 1.5) * np.pi / (2 * _RAYS)
        radii = _FIRST_RADIUS * _GROWTH ** ((np.arange(2 * len(self.radii)) - 0.5) / 2)
        x, y = ((each - 0.5).astype(np.float32) for each in self.places(radii[None], angles))
        fine = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.resize(fine, (len(self.radii), _RAYS), interpolation=cv2.INTER_AREA))

    def cells_within(self, outlines: Array) -> Array:
        """(outlines, rays, rings), for outlines that give the first ring outside on each ray."""
        return np.asarray(np.arange(len(self.radii)) < outlines[:, :, None])

    def mask(self, outline: Array) -> Array:
        smooth = (np.roll(outline, 1) + 2 * outline + np.roll(outline, -1)) / 4
        x, y = self.places(_FIRST_RADIUS * _GROWTH ** (smooth[:, None] - 0.5))
        return rasterise(np.c_[x, y], self.shape)


def find_outlines(rays: Rays, lab: Array) -> tuple[Array, dict[str, Array]]:
    """One outline for each size, as (outlines, rays) rings; and what tells a real one from chance."""
    colours = rays.means(lab)
    starts = np.arange(_EDGE, len(rays.radii) - _BAND // 2, _STRIDE)
    padded = np.pad(colours, ((0, 0), (0, _BAND), (0, 0)), "edge")
    bands = np.stack([padded[:, start - _EDGE : start + _BAND + _EDGE] for start in starts])
    weights = rays.radii**2
    middles = (np.cumsum(colours.mean(axis=0) * weights[:, None], axis=0) / np.cumsum(weights)[:, None])[
        starts + _STRIDE
    ]
    unlike, contrasts = _unlikeness(bands - middles[:, None, None].astype(np.float32))
    sums = np.cumsum(np.pad(unlike, ((0, 0), (0, 0), (1, 0))), axis=2)
    edges = (sums[..., 2 * _EDGE : -1] - 2 * sums[..., _EDGE : -_EDGE - 1] + sums[..., :_BAND]) / _EDGE
    filling = np.cumsum((0.55 - unlike[..., _EDGE:-_EDGE]).clip(-0.5, 0.5), axis=2)
    paths = _best_rounds(edges + _FILLING * filling)
    outlines, edge = starts[:, None] + paths, np.take_along_axis(edges, paths[..., None], 2)[..., 0]
    return outlines, _features(rays, colours, outlines, edge, contrasts)


def _unlikeness(departures: Array) -> tuple[Array, Array]:
    """From the middle's colour, with 1 for a band's usual outside; and that outside in CIELAB units."""
    outer = slice(_BAND // 2, None)
    way_out = departures[:, :, outer].mean(axis=(1, 2))
    way_out /= np.linalg.norm(way_out, axis=1, keepdims=True) + 1e-6
    along = np.einsum("barc,bc->bar", departures, way_out)
    unlike = (along + np.sqrt(np.einsum("barc,barc->bar", departures, departures))) / 2
    contrasts = np.percentile(unlike[:, :, outer], 60, axis=(1, 2)) + 1
    return unlike / contrasts[:, None, None], contrasts


def _best_rounds(gains: Array) -> Array:
    """For each band of (bands, rays, rings), the smooth path with the greatest gain.

    It starts a quarter turn early and ends as much late, so that its two ends meet.
    """
    changes, bands, lead = np.arange(-_STEEPEST, _STEEPEST + 1), np.arange(len(gains)), _RAYS // 4
    sources = (np.arange(_BAND)[:, None] + changes).clip(0, _BAND - 1)
    totals, choices, costs = np.zeros((len(gains), _BAND)), [], _BEND * changes**2
    for ray in range(-lead, _RAYS + lead):
        options = totals[:, sources] - costs
        choices.append(options.argmax(axis=2))
        totals = options.max(axis=2) + gains[:, ray % _RAYS]
    path = [totals.argmax(axis=1)]
    for choice in choices[:lead:-1]:
        path.append(sources[path[-1], choice[bands, path[-1]]])
    return np.transpose(path[::-1][:_RAYS])


def _features(rays: Rays, colours: Array, outlines: Array, edge: Array, contrasts: Array) -> dict[str, Array]:
    cells = (rays.cells_within(outlines) * rays.areas).reshape(len(outlines), -1)
    area, flat = cells.sum(axis=1) + 1, colours.reshape(-1, 3)
    variance = cells @ (flat**2).sum(axis=1) / area - ((cells @ flat / area[:, None]) ** 2).sum(axis=1)
    harmonics = np.abs(np.fft.rfft(outlines * np.log(_GROWTH), axis=1)) * 2 / _RAYS
    on_picture = rays.areas[np.arange(_RAYS), outlines.clip(max=len(rays.radii) - 1)] > 0
    return {
        "edge": edge.mean(axis=1),
        "weak edge": np.percentile(edge, 20, axis=1),
        "evenness": np.tanh(edge.mean(axis=1) / (edge.std(axis=1) + 0.05) / 3),
        "contrast": np.log(contrasts * edge.mean(axis=1).clip(0) + 1),
        "variance": np.log(variance.clip(0) + 4),
        "area": np.log(area),
        "off centre": harmonics[:, 1],
        "oblong": harmonics[:, 2],
        "ragged": np.linalg.norm(harmonics[:, 3:], axis=1),
        "rim": 1 - on_picture.mean(axis=1),
    }
