"""A correction of the body mask from one click, by Segment Anything."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Point, Region
from medseg_gui.modalities.thermal.templates.fitting import polygon_of
from medseg_gui.networks import sam

_SIDE = 512  # Pixels. Few thermograms have more, and the full 1,024 takes eight times as long.
_MOST_CHANGED = 0.6  # Of the background for an addition, or of the body for a removal.
_OVERLAP_COST = 0.5  # Of quality, for a proposal that lies wholly on the side which it is meant to join.


def embed(celsius: Array, progress: Progress) -> sam.Embedding:
    low, high = display_limits(celsius, 0.5)
    grey = np.nan_to_num((celsius - low) / (high - low)).clip(0, 1)
    return sam.embed(np.dstack([(255 * grey).astype(np.uint8)] * 3), _SIDE, progress)


def correction_at(place: Point, embedding: sam.Embedding, body: Array, progress: Progress) -> Region | None:
    """What lies under the click leaves the mask if it is in it, and otherwise joins it."""
    pixel = int(place[1]), int(place[0])
    side = body if body[pixel] else ~body
    proposals = sam.propose(embedding, sam.Prompt([place]), progress)
    changes = []
    for index in (1, 2, 3):
        proposed = proposals.mask(index, embedding.shape)
        pieces = cv2.connectedComponents((proposed & side).view(np.uint8))[1]
        piece = pieces == pieces[pixel]
        if pieces[pixel] and 4 < piece.sum() < _MOST_CHANGED * side.sum():
            changes.append((proposals.quality[index] - _OVERLAP_COST * np.mean(~side[proposed]), piece))
    if not changes:
        return None
    piece = max(changes, key=lambda each: each[0])[1]
    # It reaches into what is already right, so as to leave no seam.
    grown = cv2.dilate(piece.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    return Region(polygon_of(piece | (grown & ~side)), "correction", not body[pixel])
