"""Every nucleus or cell in a field, split where they touch, and which of them carry a second stain.

The constants were chosen on three of the five H&E fields and the fluorescent one.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.morphology import local_maxima, reconstruction
from skimage.segmentation import watershed

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.modalities.images.display import nuclear_channel
from medseg_gui.modalities.images.image import Image, shrunk
from medseg_gui.modalities.images.settings import ClickMark, Marker

# Lengths are shares of a cell's diameter.
_GRAIN, _BODY, _SURROUND = 0.05, 0.3, 3
"""The blurs that remove noise, that make one hill of a cell, and that give the background."""
_THINNEST, _SEED_BLUR, _WAIST = 0.18, 0.08, 0.005
"""The least half width of a cell; the blur of the depth inside cells; and the dip in it that parts two."""
_SECTION_WAIST = 0.025
_SEAM = 0.18
"""A dark line between fluorescent cells parts them if it dips by this share of their height."""
_LEAST_AREA = 0.12
"""Of a usual cell's."""
_OWN_EDGE, _USUAL_EDGE = 0.3, 0.28
"""A cell ends at these shares of its own height above the background and of the usual height, added."""
_FAINTEST = 0.45
"""The least height of a cell at the middle sensitivity, as a share of the usual one."""
_NUCLEAR_DENSITY = (1, -0.2, 0.3)
"""The weights of absorbed red, green and blue: haematoxylin and DAB count, and eosin hardly."""
_WORKING_DIAMETER = 32
_NOISE_MARGIN = 1.5
"""How many times the noise of one pixel the cells must stand out by."""
_DAB_POSITIVE = 0.2
"""Optical density; QuPath's default for a weakly positive nucleus."""
_HAEMATOXYLIN, _DAB = (0.650, 0.704, 0.286), (0.268, 0.570, 0.776)
"""Ruifrok and Johnston (2001)."""


@dataclass(frozen=True, eq=False)
class CellSignal:
    values: Array
    """High in the cells."""
    is_section: bool = False
    """Stained nuclei are mottled, so that a pale streak in one is no border."""


def cell_signal(image: Image, channel: int | None) -> CellSignal:
    """Light for fluorescence, and absorbed light for a stained section."""
    if image.values.ndim == 2 or channel or image.stains:
        plane = _channel(image, channel or (nuclear_channel(image) or 0) + 1, "Count in channel")
        sample = plane[:: len(plane) // 500 + 1]
        is_dark_field = image.stains or np.mean((sample - sample.mean()) ** 3, dtype=float) >= 0
        return CellSignal(plane) if is_dark_field else CellSignal(-plane, is_section=True)
    sample = shrunk(image.rgb, 1e5)
    dim, bright = np.percentile(sample.max(axis=2), [25, 99.5])
    if dim > bright / 4:
        return CellSignal(
            _optical_density(image.rgb) @ np.array(_NUCLEAR_DENSITY, np.float32), is_section=True
        )
    spread = sample.std(axis=(0, 1))  # Nuclear stains are shown in blue, if anything is.
    return CellSignal(_channel(image, 3 if spread[2] > spread.max() / 4 else int(spread.argmax()) + 1, ""))


def usual_diameter(signal: Array) -> float | None:
    """In pixels, from the widths of the brightest patches. None if nothing stands out from the noise."""
    small = shrunk(signal, 2e6)
    smooth = _blur(small, 1.5)
    noise = 1.4826 * np.median(np.abs(small - smooth))
    smooth -= _blur(smooth, max(small.shape) / 8)
    inside = smooth > threshold_otsu(smooth)
    if not inside.any() or smooth[inside].mean() - smooth[~inside].mean() <= _NOISE_MARGIN * noise:
        return None
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 5)
    radii = np.sort(depth[(depth == cv2.dilate(depth, np.ones((7, 7), np.uint8))) & inside])
    typical = radii[np.searchsorted(np.cumsum(radii), radii.sum() / 2)]
    return float(np.clip(2.4 * typical * len(signal) / len(small), 4, 300))


def find_cells(cells: CellSignal, diameter: float, sensitivity: float) -> Array:
    """Labels from 1, with gaps."""
    signal = cells.values
    small = shrunk(signal, signal.size * (_WORKING_DIAMETER / diameter) ** 2)
    size = diameter * len(small) / len(signal)
    smooth = _blur(small, _GRAIN * size)
    flattened = smooth - _blur(smooth, _SURROUND * size)
    outside = (flattened <= threshold_otsu(flattened)).astype(np.float32)
    background = _blur(smooth * outside, _SURROUND * size) / (_blur(outside, _SURROUND * size) + 1e-6)
    height = smooth - background
    body = _blur(height, _BODY * size)
    usual = np.median(height[outside == 0]) if not outside.all() else np.inf
    usual *= 4 ** (1 - 2 * sensitivity)
    peak = cv2.dilate(body, _disc(size / 2)).clip(0)
    inside = (height > _OWN_EDGE * peak + _USUAL_EDGE * usual).view(np.uint8)
    _, gaps, sizes, _ = cv2.connectedComponentsWithStats(1 - inside, connectivity=4)
    inside[(sizes[:, cv2.CC_STAT_AREA] < _LEAST_AREA * size**2)[gaps]] = 1  # Pale nucleoplasm.
    inside = cv2.morphologyEx(inside, cv2.MORPH_OPEN, _disc(_THINNEST * size))
    cores, waist = inside, _SECTION_WAIST
    if not cells.is_section:
        seams = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, _disc(_THINNEST * size))
        cores, waist = inside & (seams < _SEAM * body), _WAIST
    depth = _blur(cv2.distanceTransform(cores, cv2.DIST_L2, 5), _SEED_BLUR * size)
    tops = local_maxima(reconstruction(depth - waist * size, depth)) & (inside > 0)
    seeds = cv2.connectedComponents(tops.view(np.uint8))[1]
    labels = watershed(-depth, seeds, mask=inside > 0)
    areas = np.bincount(labels.ravel())
    means = np.bincount(labels.ravel(), height.ravel()) / areas.clip(1)
    labels[((areas < _LEAST_AREA * np.pi / 4 * size**2) | (means < _FAINTEST * usual))[labels]] = 0
    if cells.is_section:
        for number, box in boxes_of(labels):
            hull = cv2.convexHull(cv2.findNonZero((labels[box] == number).view(np.uint8)))
            covered = cv2.fillConvexPoly(np.zeros(labels[box].shape, np.uint8), hull, 1)
            labels[box][(covered > 0) & (labels[box] == 0)] = number
    return np.asarray(
        cv2.resize(labels.astype(np.int32), signal.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    )


def with_marks(labels: Array, marks: tuple[ClickMark, ...], diameter: float) -> Array:
    """A cell added inside another splits it, and one added elsewhere is a disc of the usual size."""
    labels, reach = labels.copy(), int(2 * diameter)
    for mark in marks:
        column, row = (
            int(np.clip(at, 0, side - 1)) for at, side in zip(mark.point, labels.shape[::-1], strict=True)
        )
        under = labels[row, column]
        if not mark.inside:
            labels[labels == under] = 0
            continue
        top, left = max(0, row - reach), max(0, column - reach)
        near = labels[top : row + reach, left : column + reach]
        y, x = np.indices(near.shape)
        distance = np.hypot(y + top - row, x + left - column)
        taken = (near == under) & (distance <= diameter / 2)
        if under:
            far = np.unravel_index(np.where(near == under, distance, -1).argmax(), near.shape)
            taken = (near == under) & (1.5 * distance < np.hypot(y - far[0], x - far[1]))
        near[taken] = labels.max() + 1
    return labels


def marker_signal(image: Image, marker: Marker) -> Array:
    if marker != "dab":
        return _channel(image, int(marker), "Second stain")
    if image.values.ndim == 2 or image.stains:
        raise UserError("DAB can be measured only in a colour picture. Choose another “Second stain”.")
    unmixing = np.linalg.inv(np.vstack([_HAEMATOXYLIN, _DAB, np.cross(_HAEMATOXYLIN, _DAB)]))
    return np.asarray(_optical_density(image.rgb) @ unmixing[:, 1].astype(np.float32))


def positive_limit(marker: Marker, signal: Array, labels: Array, means: Array) -> float:
    """Between two clear groups of cells; or, where all are alike, clear of the background."""
    if marker == "dab":
        return _DAB_POSITIVE
    outside = signal[labels == 0] if not labels.all() else signal
    level = np.median(outside)
    limit = level + 3 * 1.4826 * np.median(np.abs(outside - level))
    if len(means) > 3 and np.ptp(means):
        high = means > threshold_otsu(means)
        dim, bright = means[~high], means[high]
        if bright.mean() - dim.mean() > 2 * (bright.std() + dim.std()) and bright.mean() - level > 3 * (
            dim.mean() - level
        ):
            limit = max(limit, (dim.max() + bright.min()) / 2)
    return float(limit)


def boxes_of(labels: Array) -> list[tuple[int, tuple[slice, slice]]]:
    return [(number, box) for number, box in enumerate(ndimage.find_objects(labels), 1) if box]


def _channel(image: Image, number: int, setting: str) -> Array:
    planes = np.atleast_3d(image.values)
    if number > planes.shape[2]:
        raise UserError(f"This picture has no channel {number}. Change “{setting}”.")
    return np.nan_to_num(planes[..., number - 1].astype(np.float32))


def _optical_density(light: Array) -> Array:
    """The offset keeps the noise in black pixels finite."""
    return np.asarray(-np.log10((np.arange(256, dtype=np.float32) + 8) / 263))[light]


def _disc(radius: float) -> Array:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2))


def _blur(values: Array, sigma: float) -> Array:
    """A wide blur is made on a shrunk copy."""
    small = shrunk(values, values.size * (4 / sigma) ** 2)
    blurred = cv2.GaussianBlur(small, (0, 0), min(sigma, 4))
    return np.asarray(cv2.resize(blurred, values.shape[::-1], interpolation=cv2.INTER_LINEAR))
