"""Follows the tissue's texture through a series of pictures.

Optical flow gives a first guess. Gauss–Newton steps then fit a smooth field to the fine detail of the log
brightness, from which a wave, being a smooth factor, drops out. Each pixel counts by how well it has been
matched, so that an electrode, glare or the bath cannot hold the field back.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.motion.field import pulled_back, splines

# All were chosen on simulated hearts with seeds below 100. Lengths are in the pixels that are tracked.
_DETAIL_SIGMAS = 0.7, 2.0  # Texture is what lies between these two blurs.
_KNOT_SPACING = 10
_STIFFNESS = 2000.0  # The cost of bending the field, against the squared mismatch in units of its variance.
_ROUNDS = 4
_CLIFF, _CLIFF_WEIGHT = 0.15, 0.002  # The change in log brightness across a pixel, and what it counts for.
_UPSTROKE_RATIO = 1.5  # How many times faster a wave changes the brightness than it restores it.
_DARKEST = 0.1  # Of the bright level: added before the logarithm, so that dark pixels stay calm.
_LEAST_SIDE_FOR_FLOW = 48


@dataclass(frozen=True, eq=False)
class Tracked:
    knots: Array
    """(pictures, 2, rows, columns), from the picture at rest to each."""
    rest: Array
    """The mean of the aligned pictures."""
    before: Array
    """The variance over time of each pixel's detail, as recorded."""
    after: Array
    """The same once the pictures are aligned."""
    unexplained: Array
    """What is left of that once the wave's own share is taken out."""


class _Gentle:
    """Keeps cliffs, such as the outline, out of their neighbours' detail: pixels sample them too coarsely."""

    def __init__(self, reference: Array) -> None:
        self.reference = reference
        steepness = np.hypot(*np.gradient(reference))
        self.weights = np.where(steepness > _CLIFF, np.float32(_CLIFF_WEIGHT), np.float32(1))
        self._totals = _blur(self.weights, _DETAIL_SIGMAS[1])

    def detail(self, picture: Array) -> Array:
        detail: Array = picture - _blur(picture * self.weights, _DETAIL_SIGMAS[1]) / self._totals
        return detail


def track(pictures: Array, progress: Progress) -> Tracked:
    """(pictures, height, width) float32."""
    logs = _logs(pictures)
    details = np.stack([_detail(each) for each in logs])
    down, across = (splines(side, max(1, round(side / _KNOT_SPACING)) + 3, side) for side in logs.shape[1:])
    typical = _before_upstroke(logs) or _most_typical(details)
    flows = _flows(details, typical, progress.part(0, 0.3))
    knots = _inverse(down) @ flows @ _inverse(across).T
    reference = logs[typical]
    for number in progress.part(0.3, 1).each(range(_ROUNDS + 1), "Measuring motion"):
        aligned = np.stack([pulled_back(*pair) for pair in zip(logs, down @ knots @ across.T, strict=True)])
        reference = aligned.mean(axis=0) if number > 1 else reference
        gentle = _Gentle(reference)
        mismatch = np.stack([gentle.detail(each - reference) for each in aligned])
        variance = np.einsum("tyx,tyx->yx", mismatch, mismatch) / len(mismatch)
        if number < _ROUNDS:
            knots = _improved(knots, gentle, mismatch, variance, down, across)
    before = np.var([gentle.detail(each - reference) for each in logs], axis=0)
    unexplained = _beyond_the_wave(aligned - reference, mismatch)
    return Tracked(knots - knots[typical], np.exp(reference), before, variance, unexplained)


def persistence(pictures: Array, tracked: Tracked, where: Array) -> float:
    """The share of the detail that stays in the plain mean. Texture does, and a wave's front does not."""
    own, lasting = (_detail(each)[where] for each in (np.log(tracked.rest), _logs(pictures).mean(axis=0)))
    return float(own @ lasting / max(own @ own, tracked.before[where].sum() / 2, 1e-20))


def noise_in_detail(pictures: Array, noise: Array) -> Array:
    """The variance that the sensor's noise alone, of this variance in each picture, gives the detail."""
    impulse = np.pad(np.ones((1, 1), np.float32), 12)
    passed = (_detail(_blur(impulse, _DETAIL_SIGMAS[0])) ** 2).sum()
    variance: Array = passed * noise / _lifted(pictures).mean(axis=0) ** 2
    return variance


def _beyond_the_wave(changes: Array, mismatch: Array) -> Array:
    """Where staining ends, at the rim or a scar, the wave itself leaves detail that keeps time with it."""
    wave = changes - mismatch
    variance: Array = (mismatch**2).mean(axis=0) - (wave * mismatch).mean(axis=0) ** 2 / (
        (wave**2).mean(axis=0) + 1e-20
    )
    return variance


def _lifted(pictures: Array) -> Array:
    low, high = np.percentile(pictures[:: len(pictures) // 4 + 1], [0, 95])
    floor = min(0.0, float(low))
    lifted: Array = pictures.clip(min=floor) + np.float32(_DARKEST * (high - floor) - floor + 1e-20)
    return lifted


def _logs(pictures: Array) -> Array:
    return np.stack([np.log(_blur(each, _DETAIL_SIGMAS[0])) for each in _lifted(pictures)])


def _blur(picture: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(picture, (2 * round(3 * sigma) + 1,) * 2, sigma))


def _detail(picture: Array) -> Array:
    detail: Array = picture - _blur(picture, _DETAIL_SIGMAS[1])
    return detail


def _inverse(basis: Array) -> Array:
    """Least squares, damped, since the outermost splines barely reach into the picture."""
    damping = 0.01 * np.eye(basis.shape[1], dtype=np.float32)
    return np.linalg.solve(basis.T @ basis + damping, basis.T)


def _before_upstroke(logs: Array) -> int | None:
    """The picture before the sharpest change of brightness, if that is a wave's. Contraction comes after."""
    dimmest = logs.min(axis=0)
    changes = np.diff(logs[:, dimmest >= np.percentile(dimmest, 75)].mean(axis=1))
    changes *= np.sign(changes[np.abs(changes).argmax()])
    quiet = np.flatnonzero(changes[: changes.argmax()] < changes.max() / 10)
    return int(quiet[-1]) + 1 if quiet.size and changes.max() > -_UPSTROKE_RATIO * changes.min() else None


def _most_typical(details: Array) -> int:
    """The picture with the closest neighbours. A heart lingers at rest, so that is where this lies."""
    flat = details[:: len(details) // 256 + 1, ::2, ::2]
    flat = (flat - flat.mean(axis=0)).reshape(len(flat), -1)
    products = flat @ flat.T
    distances = np.diag(products) + np.diag(products)[:, None] - 2 * products
    return int(np.percentile(distances, 20, axis=1).argmin()) * (len(details) // 256 + 1)


def _flows(details: Array, typical: int, progress: Progress) -> Array:
    """(pictures, 2, height, width), by OpenCV's dense inverse search on evenly contrasted pictures."""
    height, width = details.shape[1:]
    scale = max(1.0, _LEAST_SIDE_FOR_FLOW / min(height, width))
    least = float(np.median(details[typical] ** 2)) + 1e-12

    def evened(detail: Array) -> Array:
        contrast = detail / np.sqrt(cv2.blur(detail * detail, (9, 9)) + least)
        larger = cv2.resize(contrast, None, fx=scale, fy=scale) if scale > 1 else contrast
        return np.asarray((128 + 50 * larger).clip(0, 255).astype(np.uint8))

    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(1)
    search.setPatchStride(3)
    search.setVariationalRefinementIterations(2)
    reference = evened(details[typical])
    flows = [search.calc(reference, evened(detail), None) for detail in progress.each(list(details))]
    return np.stack([cv2.resize(flow, (width, height)).transpose(2, 0, 1) / scale for flow in flows])


def _improved(
    knots: Array, gentle: _Gentle, mismatch: Array, variance: Array, down: Array, across: Array
) -> Array:
    """One Gauss–Newton step for every picture. They share the reference's gradient, and so one matrix."""
    slopes = np.stack([gentle.detail(slope) for slope in np.gradient(gentle.reference)[::-1]])
    weights = gentle.weights / (_blur(variance, 1) + np.percentile(variance, 25) + 1e-12)
    # The outline is far steeper than any texture, and a wave seems to shift it: its say is limited.
    say = weights * _blur((slopes**2).sum(axis=0), 1)
    weights *= np.minimum(1, np.percentile(say, 85) / (say + 1e-12))
    rows, columns = knots.shape[2:]
    pairs_down, pairs_across = ((b[:, :, None] * b[:, None]).reshape(len(b), -1) for b in (down, across))
    blocks = pairs_down.T @ (weights * slopes[:, None] * slopes) @ pairs_across
    normal = blocks.reshape(2, 2, rows, rows, columns, columns).transpose(0, 2, 4, 1, 3, 5)
    bending = np.kron(np.eye(2), _STIFFNESS * _bending(rows, columns)) / _KNOT_SPACING**2
    pull = np.stack([down.T @ (mismatch * (weights * slope)) @ across for slope in slopes], axis=1)
    flat = knots.reshape(len(knots), -1)
    matrix = normal.reshape(len(bending), -1) + bending + 1e-3 * np.eye(len(bending))
    steps = np.linalg.solve(matrix, (pull.reshape(len(knots), -1) + flat @ bending).T).T
    return (flat - steps).reshape(knots.shape).astype(np.float32)


def _bending(rows: int, columns: int) -> Array:
    """The thin-plate energy of a grid of knots, as a quadratic form."""

    def differences(count: int, order: int) -> Array:
        operator = np.diff(np.eye(count), order, axis=0)
        return np.asarray(operator.T @ operator)

    orders = ((2, 0), (1, 1), (1, 1), (0, 2))
    return np.asarray(sum(np.kron(differences(rows, a), differences(columns, b)) for a, b in orders))
