"""The default body mask, which copes with a background as warm as the skin.

A smooth surface is fitted to the background. What departs clearly from it is surely body, what lies calmly
on it is surely background, and the strongest edge between the two is the outline. Skin that is colder
than a cool room is added where it fades into the rest.
"""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.automatic import tuning
from medseg_gui.modalities.thermal.automatic.cold_skin import with_cold_skin
from medseg_gui.modalities.thermal.published.segmentation import otsu
from medseg_gui.numerics.masks import fill_holes


def is_cut_out(known: Array) -> bool:
    """Whether the file comes with its background removed, and not merely with some dead pixels."""
    return bool(_rim(known).mean() < tuning.CUT_OUT_RIM)


def find_body(celsius: Array) -> Array:
    """Boolean (height, width), from temperatures that may have a few NaNs."""
    smooth = cv2.GaussianBlur(_patched(celsius), (3, 3), 0)
    hot = smooth > tuning.SKIN_RANGE[1]
    if not hot.any():
        return _departing(smooth)
    # What is hotter than skin is taken out first, or beside it the body would pass for background.
    hot = cv2.dilate(hot.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool)
    if hot.all():
        return np.zeros(hot.shape, bool)
    body = _departing(np.where(hot, np.median(smooth[~hot]), smooth))
    count, parts = cv2.connectedComponents((body | hot).view(np.uint8))
    is_fringe = np.bincount(parts[body & ~hot], minlength=count) < np.bincount(parts[hot], minlength=count)
    return np.asarray(body & ~hot & ~is_fringe.take(parts))


def is_skin(celsius: Array, mask: Array) -> bool:
    """Whether most of it has a temperature that living skin can have."""
    values = celsius[mask]
    return bool(
        2 * np.count_nonzero((values < tuning.SKIN_RANGE[0]) | (values > tuning.SKIN_RANGE[1])) <= len(values)
    )


def room_temperature(celsius: Array, body: Array) -> float | None:
    """The median of the background, where the picture has one."""
    around = celsius[::4, ::4][~body[::4, ::4]]
    around = around[np.isfinite(around)]
    return float(np.median(around)) if len(around) > tuning.RIM_SHARE * celsius.size / 16 else None


def _departing(smooth: Array) -> Array:
    background, scatter = _background(smooth)
    departure = smooth - background
    level = np.median(background[::8, ::8])
    surroundings = (
        _cold_surroundings(departure < -max(1, tuning.CLEAR_SCATTERS * scatter))
        if level > tuning.WARM_BACKGROUND
        else None
    )
    if scatter > tuning.MOST_SCATTER or (level > tuning.CLOSE_UP and surroundings is not None):
        return _tidied(smooth > otsu(smooth))  # There is no even background to learn from.
    signed, departure = departure, np.abs(departure) if level > tuning.WARM_BACKGROUND else departure
    if surroundings is not None:
        departure[surroundings] = 0
    reach = max(1, round(max(smooth.shape) / 160))
    square = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    clear = max(otsu(np.maximum(departure, 0)), tuning.CLEAR_SCATTERS * scatter)
    calm = (departure < min(tuning.CALM_SCATTERS * scatter, clear / 2)).view(np.uint8)
    markers = cv2.erode(calm, square).astype(np.int32)
    markers[cv2.morphologyEx((departure > clear).view(np.uint8), cv2.MORPH_OPEN, square[:3, :3]) > 0] = 2
    body = np.zeros(smooth.shape, bool)
    if markers.max() == 2:
        flooded = _flooded(smooth, markers).view(np.uint8)
        body = _tidied(cv2.morphologyEx(flooded, cv2.MORPH_CLOSE, square[:3, :3]).view(bool))
    # Beside a cold limb, a body that hardly stands out is only the background's own unevenness.
    seen = body if (np.abs(signed[body]) > tuning.COLD / 2).any() else np.zeros_like(body)
    whole = with_cold_skin(seen, signed, scatter)
    return body if whole is seen else _tidied(whole)


def interior(body: Array) -> Array:
    """Without the outermost pixels, which mix skin and background."""
    return np.asarray(cv2.erode(body.view(np.uint8), None)).view(bool)


def edge_contrast(celsius: Array, body: Array) -> float | None:
    """The median difference in °C between the skin along the outline and the background beside it."""
    step = max(1, max(body.shape) // 300)
    values, inside = celsius[::step, ::step], body[::step, ::step]
    jumps = []
    for picture, mask in ((values, inside), (values.T, inside.T)):
        rows, columns = np.nonzero(mask[:, 2:-3] != mask[:, 3:-2])
        jumps.append(np.abs(picture[rows, columns] - picture[rows, columns + 5]))
    found = np.concatenate(jumps)
    found = found[np.isfinite(found)]
    return float(np.median(found)) if len(found) else None


def _patched(celsius: Array) -> Array:
    """With each NaN replaced by the mean of the readings around it."""
    missing = np.isnan(celsius)
    if not missing.any():
        return celsius
    weight = cv2.blur((~missing).astype(np.float32), (5, 5))
    around = cv2.blur(np.nan_to_num(celsius), (5, 5)) / np.maximum(weight, 1e-3)
    return np.where(missing, np.where(weight > 0.01, around, np.nanmedian(celsius)), celsius)


def _background(smooth: Array) -> tuple[Array, float]:
    """A quadratic surface, grown from the picture's rim over all that fits it, and the scatter about it."""
    step = max(1, max(smooth.shape) // 64)
    sample = smooth[step // 2 :: step, step // 2 :: step]
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in sample.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1).reshape(-1, 6)
    values, fitting = sample.ravel(), (np.maximum(abs(x), abs(y)) > 0.85).ravel()
    residual = values - np.median(values[fitting])
    scatter = max(1.4826 * float(np.median(np.abs(residual[fitting]))), tuning.LEAST_SCATTER)
    fitting &= np.abs(residual) <= 2 * scatter
    for used in (3, 3, 3, 6, 6, 6):
        surface = terms[:, :used] @ np.linalg.lstsq(terms[fitting, :used], values[fitting])[0]
        residual = np.abs(values - surface)
        scatter = max(1.4826 * float(np.median(residual[fitting])), tuning.LEAST_SCATTER)
        fitting = residual < tuning.CALM_SCATTERS * scatter
    return cv2.resize(surface.reshape(sample.shape).astype(np.float32), smooth.shape[::-1]), scatter


def _cold_surroundings(cold: Array) -> Array | None:
    """Cold areas that run along the rim, such as an incubator's walls. A limb only crosses it."""
    if _rim(cold).mean() < tuning.RIM_SHARE:
        return None
    count, parts = cv2.connectedComponents(cold.view(np.uint8))
    long = np.bincount(_rim(parts), minlength=count) > tuning.RIM_SHARE * len(_rim(parts))
    long[0] = False
    return long.take(parts) if long.any() else None


def _rim(picture: Array) -> Array:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def _flooded(smooth: Array, markers: Array) -> Array:
    grey = cv2.normalize(smooth, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    # OpenCV's watershed gives up the outermost pixels.
    grey, markers = (cv2.copyMakeBorder(each, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for each in (grey, markers))
    body: Array = cv2.watershed(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), markers)[1:-1, 1:-1] == 2
    return body


def _tidied(body: Array) -> Array:
    """Without specks and small holes. A large hole, as between crossed legs, is background."""
    body = _parts_over(body, np.count_nonzero(body) * tuning.SPECK_SHARE)
    filled = fill_holes(body)
    tidy: Array = filled & ~_parts_over(filled & ~body, np.count_nonzero(filled) * tuning.GAP_SHARE)
    return tidy


def _parts_over(mask: Array, area: float) -> Array:
    if np.count_nonzero(mask) <= area:
        return np.zeros_like(mask)
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    large: Array = np.r_[False, statistics[1:, cv2.CC_STAT_AREA] > area].take(parts)
    return large
