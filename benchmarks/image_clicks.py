"""A simulated user, who clicks at the centre of the largest error."""

import cv2
import numpy as np

from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.objects.patches import united
from medseg_gui.modalities.images.pipeline import analyse
from medseg_gui.modalities.images.settings import Annotations, Settings, Stroke, Structure

CLICKS = 3


def clicked(image, truth):
    """Dice after each click, which goes to the deepest point of the error."""
    strokes, mask, scores = (), np.zeros_like(truth), []
    for _ in range(CLICKS):
        missed, extra = (
            cv2.distanceTransform(np.pad(error, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
            for error in (truth & ~mask, mask & ~truth)
        )
        add = bool(missed.max() >= extra.max())
        row, column = np.unravel_index((missed if add else extra).argmax(), truth.shape)
        strokes += (Stroke(((column + 0.5, row + 0.5),), add),)
        result = analyse(image, Settings(), Annotations(objects=(Structure("", strokes),)), Progress())
        mask = united((result.objects[0].patch,), image.shape)
        scores.append(dice(mask, truth))
    return scores
