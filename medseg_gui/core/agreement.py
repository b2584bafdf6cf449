"""How far an automatic mask and a user's own agree."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import AUTOMATIC, USER, Figure, Line, Picture, picture_figure
from medseg_gui.core.regions import outline
from medseg_gui.core.report import Metric


@dataclass(frozen=True)
class Agreement:
    """Distances are in pixels, and None where either mask is empty."""

    dice: float
    iou: float
    boundary_distance: float | None
    hausdorff_95: float | None

    def metrics(self) -> list[Metric]:
        return [
            Metric("Dice", self.dice, digits=3, help="Twice the shared area over both areas; 1 is perfect."),
            Metric("IoU", self.iou, digits=3, help="The shared area over the area that either covers."),
            Metric(
                "Boundary distance", self.boundary_distance, "px", 2, "Mean distance between the outlines."
            ),
        ]


def dice(first: Array, second: Array) -> float:
    total = np.count_nonzero(first) + np.count_nonzero(second)
    return float(2 * np.count_nonzero(first & second) / total) if total else 1.0


def compare(automatic: Array, reference: Array) -> Agreement:
    """Both are Boolean (height, width)."""
    overlap = dice(automatic, reference)
    if not (automatic.any() and reference.any()):
        return Agreement(overlap, overlap, None, None)
    ours, theirs = _boundary(automatic), _boundary(reference)
    distances = np.r_[_distance_to(theirs)[ours], _distance_to(ours)[theirs]]
    return Agreement(
        overlap, overlap / (2 - overlap), float(distances.mean()), float(np.percentile(distances, 95))
    )


def disagreement(automatic: Array, reference: Array) -> Array:
    """RGBA: what only the automatic mask has in its colour, what only the user's has in theirs."""
    return tint((automatic & ~reference, AUTOMATIC), (reference & ~automatic, USER), opacity=0.6)


def agreement_figure(title: str, picture: Picture, automatic: Array, reference: Array) -> Figure:
    return picture_figure(
        title,
        picture,
        Picture(disagreement(automatic, reference)),
        Line(*outline(automatic), AUTOMATIC, "Automatic"),
        Line(*outline(reference), USER, "Yours"),
        caption="Filled areas belong to one outline only.",
    )


def _boundary(mask: Array) -> Array:
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    boundary: Array = mask & (cv2.erode(mask.astype(np.uint8), cross, borderValue=0) == 0)
    return boundary


def _distance_to(pixels: Array) -> Array:
    rough = cv2.distanceTransform((~pixels).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # OpenCV's last digit varies from run to run, but a squared distance between pixels is a whole number.
    return np.asarray(np.sqrt(np.round(np.square(rough, dtype=float))))
