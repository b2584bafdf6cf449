"""A simulated paced heart, written as the ImageJ stack that a camera's software would export."""

from pathlib import Path

import tifffile

from medseg_gui.core.contract import Example
from medseg_gui.core.files import replacing
from medseg_gui.modalities.cardiac.example.synthetic import SimulatedHeart
from medseg_gui.modalities.cardiac.settings import Annotations, Settings


def write_example(folder: Path) -> Example[Settings, Annotations]:
    path = folder / "synthetic-paced-heart.tif"
    if not path.exists():
        movie = SimulatedHeart(seed=7, frames=820, scar=True, electrode=True).movie()
        stated = {"axes": "TYX", "finterval": 0.001, "unit": "mm"}
        with replacing(path) as temporary:
            tifffile.imwrite(temporary, movie, imagej=True, resolution=(5, 5), metadata=stated)
    return Example([path])
