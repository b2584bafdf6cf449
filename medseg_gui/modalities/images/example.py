"""A generated skin lesion with a known scale, already picked."""

from pathlib import Path

import cv2
import numpy as np
import tifffile

from medseg_gui.core.arrays import Array
from medseg_gui.core.contract import Example
from medseg_gui.core.files import replacing
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.automatic.cues import blur
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.objects.edits import Click
from medseg_gui.modalities.images.objects.pipeline import ObjectEditor
from medseg_gui.modalities.images.readers import load
from medseg_gui.modalities.images.settings import Annotations, Settings, Structure

_PIXELS_PER_MM = 40


def lesion(seed: int, shape: tuple[int, int] = (450, 600)) -> tuple[Array, Array]:
    """RGB bytes of a mottled lesion with a dark core and two freckles, and the lesion's mask."""
    random = np.random.default_rng(seed)
    y, x = (np.indices(shape, np.float32) - np.reshape(shape, (2, 1, 1)) / 2) / min(shape)

    def mottle(cells: int) -> Array:
        coarse = random.normal(size=(cells, cells * 4 // 3))
        return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))

    def blob(across: float, down: float, radius: float) -> Array:
        reach = np.hypot((x - across) / 1.25, y - down) / radius
        return np.asarray(reach + 0.07 * mottle(7) + 0.02 * mottle(24) < 1)

    mask, rgb = blob(0, 0, 0.29), np.full((*shape, 3), (226, 184, 164), np.float32)
    layers = [(mask, (150, 98, 66)), (blob(0.08, -0.04, 0.11), (72, 48, 50))]
    layers += [(blob(-0.5, 0.33, 0.035), (168, 112, 84)), (blob(0.52, -0.34, 0.025), (186, 84, 88))]
    for inside, colour in layers:
        rgb += blur(inside.astype(np.float32), min(shape) / 250)[..., None] * (colour - rgb)
    shading = 1 - 0.15 * (x**2 + y**2) + (0.008 + 0.035 * mask) * (mottle(70) + mottle(20))
    return (rgb * shading[..., None]).clip(0, 255).astype(np.uint8), mask


def write_example(folder: Path) -> Example[Settings, Annotations]:
    path = folder / "synthetic-lesion.tif"
    if not path.exists():
        with replacing(path) as temporary:
            resolution = _PIXELS_PER_MM, _PIXELS_PER_MM
            tifffile.imwrite(
                temporary, lesion(3)[0], imagej=True, resolution=resolution, metadata={"unit": "mm"}
            )
    editor = ObjectEditor(load(path, Progress()), Settings(picker="regions"), Look())
    outline = editor.edited(0, None, Click((290.0, 235.0)), Progress())
    return Example(
        [path],
        annotations={
            path: Annotations(objects=(Structure("Lesion", outlines=(outline,) if outline else ()),))
        },
    )
