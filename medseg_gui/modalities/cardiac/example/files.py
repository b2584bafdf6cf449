"""A generated paced heart, written as the ImageJ stack that a camera's software would export."""

from pathlib import Path

import tifffile

from medseg_gui.core.contract import Example
from medseg_gui.core.files import replacing
from medseg_gui.modalities.cardiac.example.synthetic import Heart
from medseg_gui.modalities.cardiac.settings import Annotations, Settings


def write_example(folder: Path) -> Example[Settings, Annotations]:
    path = folder / "synthetic-paced-heart.tif"
    if not path.exists():
        movie = Heart(seed=7, signal=-0.15, noise=0.012, bleaching=0.05).movie()
        with replacing(path) as temporary:
            tifffile.imwrite(temporary, movie, imagej=True, metadata={"axes": "TYX", "finterval": 0.001})
    return Example([path])
