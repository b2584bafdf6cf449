"""A simulated user, who clicks at the centre of the largest error, and the medical pictures to click on."""

import cv2
import numpy as np
import tifffile
from skimage import measure, segmentation

from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.objects.edits import Boxed, Click
from medseg_gui.modalities.images.objects.patches import Patch, united
from medseg_gui.modalities.images.objects.pipeline import ObjectEditor
from medseg_gui.modalities.images.readers import load
from medseg_gui.modalities.images.settings import Settings

KINDS = ("wounds", "breast_ultrasound", "he_nucleus", "lungs", "dermoscopy", "blood_cells", "nuclei")


def cases(medical, kind, held_out=True):
    """Stacks with their experts' masks. Every second picture, patient or nucleus is held out."""
    if kind == "nuclei":
        field = load(medical / kind / "dsb2018.tif", Progress())
        labels = tifffile.imread(medical / kind / "dsb2018_mask.tif")
        yield from ((field, labels == number) for number in np.unique(labels)[11 if held_out else 1 :: 20])
        return
    for index, path in enumerate(sorted(p for p in (medical / kind).iterdir() if "_mask" not in p.name)):
        if (index // 2 if kind == "lungs" else index) % 2 == held_out:
            stack = load(path, Progress())
            yield stack, read_mask(path.with_name(f"{path.stem}_mask.png"), stack.read(0).shape)[0]


def field_cases(medical, held_out=True):
    """About twelve nuclei of every second H&E field. Only convex ones: the masks do not part neighbours."""
    for path in sorted((medical / "he_fields").glob("*.jpg"))[held_out::2]:
        field = load(path, Progress())
        labels = measure.label(read_mask(path.with_name(f"{path.stem}_mask.png"), field.read(0).shape)[0])
        inland = measure.regionprops(segmentation.clear_border(labels))
        single = [each.label for each in inland if each.area > 120 and each.solidity > 0.92]
        yield from ((field, labels == number) for number in single[:: len(single) // 12 or 1])


def mask_of(outline, shape):
    return united((Patch.stored_as(outline),) if outline else (), shape)


def next_click(mask, truth):
    missed, extra = (
        cv2.distanceTransform(np.pad(error, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
        for error in (truth & ~mask, mask & ~truth)
    )
    add = bool(missed.max() >= extra.max())
    row, column = np.unravel_index((missed if add else extra).argmax(), truth.shape)
    return Click((column + 0.5, row + 0.5), add)


def clicked(stack, truth, picker="regions", clicks=3):
    """Dice after each click."""
    editor, outline, scores = ObjectEditor(stack, Settings(picker=picker), Look()), None, []
    for _ in range(clicks):
        outline = editor.edited(0, outline, next_click(mask_of(outline, truth.shape), truth), Progress())
        scores.append(dice(mask_of(outline, truth.shape), truth))
    return scores


def boxed(stack, truth, picker):
    """Dice from the true bounding box."""
    box = Boxed(*map(tuple, Patch.around(truth).corners.tolist()))
    outline = ObjectEditor(stack, Settings(picker=picker), Look()).edited(0, None, box, Progress())
    return dice(mask_of(outline, truth.shape), truth)
