"""Training pictures, each with the segments that people marked in a file beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats.sniff import PICTURE_SUFFIXES
from medseg_gui.modalities.images.image import shrunk
from medseg_gui.modalities.images.readers import load

_ENDINGS = [
    f"{word}{suffix}" for word in ("_mask", "_labels", "_segmentation") for suffix in PICTURE_SUFFIXES
]


@dataclass(frozen=True, eq=False)
class Marked:
    rgb: Array
    segments: Array
    """(people, height, width): a number for each segment."""


def read_marked(paths: Sequence[Path], pixels: float, progress: Progress) -> list[Marked]:
    """Masks among the paths are passed over; a picture without one is refused."""
    pictures = [path for path in paths if not path.name.lower().endswith(tuple(_ENDINGS))]
    if not pictures:
        raise UserError("Training needs pictures, each with a mask beside it: NAME.jpg and NAME_mask.png.")
    return [_read(path, pixels) for path in progress.each(pictures, "Reading pictures")]


def berkeley_field(path: Path, field: str) -> Array:
    """(people, height, width): "Segmentation" or "Boundaries" from one of Berkeley's files."""
    import scipy.io  # Slow to import.

    with reading(path, "Berkeley ground truth"):
        return np.stack([person[0, 0][field] for person in scipy.io.loadmat(path)["groundTruth"][0]])


def _read(path: Path, pixels: float) -> Marked:
    image = load(path, Progress()).read(0)
    beside = (path.with_name(path.stem + ending) for ending in (*_ENDINGS, ".mat"))
    if (mask := next(filter(Path.is_file, beside), None)) is None:
        raise UserError(f"it has no mask to train on. Put {path.stem}_mask.png beside it.", path)
    people = berkeley_field(mask, "Segmentation") if mask.suffix == ".mat" else [_mask_values(mask)]
    if people[0].shape != image.shape:
        raise UserError("this mask differs in size from its picture. Export it at the same size.", mask)
    small = np.stack([shrunk(each.astype(np.float32), pixels, cv2.INTER_NEAREST_EXACT) for each in people])
    return Marked(shrunk(image.rgb, pixels), np.unique(small, return_inverse=True)[1])


def _mask_values(path: Path) -> Array:
    values = load(path, Progress()).read(0).values
    values = values @ np.array([1, 256, 65536]) if values.ndim == 3 else values
    return values > values.max() / 2 if path.suffix in (".jpg", ".jpeg") else values  # JPEG leaves a halo.
