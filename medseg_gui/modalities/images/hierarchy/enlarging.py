"""Labels from the working size brought to the picture's full size, with borders on its real edges."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress

Box = tuple[slice, slice]

_STRIP_PIXELS = 2**18
_ALIKE = 30  # Colours that differ by less than this, over all three channels, hardly sway the vote.


def enlarge(labels: Array, small: Array, full: Array, progress: Progress, box: Box | None = None) -> Array:
    """The four nearest small pixels vote, by nearness and likeness in colour. Both pictures are RGB."""
    box = box or (slice(0, full.shape[0]), slice(0, full.shape[1]))
    if small.shape == full.shape:
        return labels[box]
    (rows, down), (columns, across) = map(_places, box, labels.shape, full.shape)
    padded, colours = np.pad(labels, 1, "edge"), _packed(np.pad(small, ((1, 1), (1, 1), (0, 0)), "edge"))
    corner, width = padded[:-1, :-1], padded.shape[1]
    mixed = (corner != padded[1:, :-1]) | (corner != padded[:-1, 1:]) | (corner != padded[1:, 1:])
    result, step = np.empty((len(rows), len(columns)), labels.dtype), _STRIP_PIXELS // len(columns) + 1
    for top in progress.each(range(0, len(rows), step), "Enlarging"):
        strip = slice(top, top + step)
        result[strip] = corner[rows[strip]].take(columns, axis=1)
        doubtful = np.flatnonzero(mixed[rows[strip]].take(columns, axis=1))
        if len(doubtful):
            y, x = np.divmod(doubtful, len(columns))
            voters = rows[strip][y] * width + columns[x] + np.array([[0], [1], [width], [width + 1]])
            low, right = down[strip][y], across[x]
            nearness = np.stack([a * b for a in (1 - low, low) for b in (1 - right, right)])
            own = _packed(full[box][strip]).take(doubtful)
            weights = nearness / (_unlikeness(colours.take(voters), own) ** 2 + _ALIKE**2)
            result[strip].ravel()[doubtful] = _winners(padded.take(voters), weights)
    return result


def _places(span: slice, small: int, full: int) -> tuple[Array, Array]:
    """For each full pixel, the padded small pixel before it, and how far it lies towards the next."""
    whole, part = np.divmod((np.arange(span.start, span.stop) + 0.5) * small / full + 0.5, 1)
    return whole.astype(np.intp), part.astype(np.float32)


def _packed(rgb: Array) -> Array:
    """One number for each colour, which is fetched far faster than three."""
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)).view(np.uint32).ravel()


def _unlikeness(voters: Array, own: Array) -> Array:
    differences = cv2.absdiff(voters.view(np.uint8), np.tile(own, (4, 1)).view(np.uint8))
    return np.asarray(differences.reshape(4, -1, 4).astype(np.float32) @ np.ones(4, np.float32))


def _winners(labels: Array, weights: Array) -> Array:
    winner, most = labels[0], np.zeros(labels.shape[1], np.float32)
    for candidate in labels:
        votes = (weights * (labels == candidate)).sum(axis=0)
        winner, most = np.where(votes > most, candidate, winner), np.maximum(votes, most)
    return np.asarray(winner)
