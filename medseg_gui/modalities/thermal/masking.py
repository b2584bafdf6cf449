"""The body's mask by the chosen method, and its temperatures."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.automatic import tuning
from medseg_gui.modalities.thermal.automatic.body import (
    edge_contrast,
    find_body,
    is_cut_out,
    is_skin,
    room_temperature,
)
from medseg_gui.modalities.thermal.measures.temperatures import Measure, measure
from medseg_gui.modalities.thermal.published import segmentation
from medseg_gui.modalities.thermal.settings import Method
from medseg_gui.numerics.masks import fill_holes


@dataclass(frozen=True, eq=False)
class Body:
    mask: Array
    measure: Measure
    threshold: float | None
    """None where no threshold was used."""
    contrast: float | None
    room: float | None

    @property
    def is_doubtful(self) -> bool:
        return self.contrast is not None and self.contrast < tuning.LOW_CONTRAST


def mask_of(celsius: Array, method: Method, threshold: float | None) -> tuple[Array, float | None]:
    """With the threshold that was used, if any. What cannot be skin is no body, by any method."""
    if threshold is not None:
        mask = fill_holes(celsius > threshold)
    elif is_cut_out(known := np.isfinite(celsius)):
        mask = known
    elif method == "auto":
        mask = find_body(celsius)
    else:
        threshold = segmentation.otsu(celsius)
        mask = fill_holes(celsius > threshold)
    return mask if is_skin(celsius, mask) else np.zeros_like(mask), threshold


def body_of(celsius: Array, mask: Array, threshold: float | None) -> Body:
    skin = measure("Body", celsius, mask)
    if is_cut_out(np.isfinite(celsius)):
        return Body(mask, skin, threshold, None, None)
    return Body(mask, skin, threshold, edge_contrast(celsius, mask), room_temperature(celsius, mask))
