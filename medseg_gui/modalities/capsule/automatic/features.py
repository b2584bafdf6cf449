"""A few numbers for each frame, measured on its thumbnail."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.automatic import tuning

FEATURES = np.dtype(
    [
        ("usable", "?"),  # Neither black, unreadable nor noise.
        ("noise", "?"),  # Radio noise in place of a picture.
        ("colour", "u1", 3),  # Mean RGB.
        ("red", "f4"),  # Mean log(R / G): high on mucosa, low on faecal residue.
        ("yellow", "f4"),  # Mean log(G / B): raised by bile.
        ("relief", "f4"),  # Log of the spread of log R: high in a wide cavity with folds.
        ("grain", "f4"),  # Log of the fine detail.
        ("froth", "f4"),  # The share of the view that is rough, as bubbles are.
        ("reddest", "f4"),  # The highest log(R / G) of any well-lit spot.
        ("change", "f4"),  # Mean difference from the frame before, in grey levels.
    ]
)

_BLACK_OFFSET = 4  # Grey levels added before a logarithm, so that noise in the dark stays small.
_LEAST_VARIANCE, _LEAST_DETAIL = 1e-3, 0.005  # Of log R and log G: they keep a flat frame's measures finite.

_LOG = np.log(np.arange(256, dtype=np.float32) + _BLACK_OFFSET)


def measure(thumbnails: Array, mask: Array, before: Array | None = None) -> Array:
    """`FEATURES` of (frames, side, side, 3) BGR thumbnails. `before` is the thumbnail that precedes them."""
    count, side = thumbnails.shape[:2]
    # One tall picture, so that each step is one call. The mask leaves out the rows where frames meet.
    tall, inside = thumbnails.reshape(-1, side, 3), np.tile(mask, (count, 1))
    planes = cv2.split(tall)
    blue, green, red = (cv2.LUT(plane, _LOG) for plane in planes)
    field = mask.ravel().astype(np.float32) / mask.sum()
    lit = np.float32(inside & (np.maximum(planes[1], planes[2]) > tuning.LIT)).reshape(count, -1)
    lit_pixels = lit.sum(1)

    def over_field(values: Array) -> Array:
        return np.asarray(
            np.einsum("ij,j->i", values.reshape(count, -1).astype(np.float32, copy=False), field)
        )

    def over_lit(values: Array) -> Array:
        return np.asarray(np.einsum("ij,ij->i", values.reshape(count, -1), lit) / np.maximum(lit_pixels, 1))

    redness = red - green
    detail = cv2.absdiff(green, cv2.blur(green, (3, 3))) * inside
    found = np.zeros(count, FEATURES)
    has_light = lit_pixels > tuning.LEAST_LIT * mask.sum()
    found["red"], found["yellow"] = over_lit(redness), over_lit(green - blue)
    grainy = np.hypot(found["red"], found["yellow"]) < tuning.NOISE_COLOUR
    if grainy.any():  # Only grey frames need this, and few are.
        variance = np.maximum(over_field(green * green) - over_field(green) ** 2, _LEAST_VARIANCE)
        grainy &= over_field(detail) > tuning.NOISE_GRAIN * np.sqrt(variance)
    speckle = over_lit(cv2.absdiff(redness, cv2.blur(redness, (3, 3))))
    found["noise"] = has_light & (grainy | (speckle > tuning.NOISE_SPECKLE))
    found["usable"] = has_light & ~found["noise"]
    found["colour"] = np.stack([over_field(plane) for plane in planes[::-1]], 1)
    spread = over_field(red * red) - over_field(red) ** 2
    found["relief"] = 0.5 * np.log(np.maximum(spread, _LEAST_VARIANCE))
    found["grain"] = np.log(over_lit(detail) + _LEAST_DETAIL)
    found["froth"] = over_lit(cv2.blur(detail, (5, 5)) > tuning.ROUGH)
    spots = cv2.blur(redness * (inside & (planes[2] > tuning.WELL_LIT)), (3, 3))
    found["reddest"] = spots.reshape(count, -1).max(1)
    earlier = np.concatenate([thumbnails[0] if before is None else before, tall[:-side]])
    found["change"] = over_field(cv2.cvtColor(cv2.absdiff(tall, earlier), cv2.COLOR_BGR2GRAY))
    return found
