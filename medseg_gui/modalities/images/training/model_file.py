"""Both methods' trained numbers in one JSON file."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from medseg_gui.core.folders import shipped
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import file_stage
from medseg_gui.core.store import Store
from medseg_gui.modalities.images.automatic.watershed_merging import Automatic
from medseg_gui.modalities.images.published import Published
from medseg_gui.modalities.images.settings import Method

STORE = Store("Images model", "pictures", format=1, most_megabytes=10)
"""The features are part of the format: a model means nothing under other ones."""


@dataclass(frozen=True, eq=False)
class SegmentationModel:
    pictures: int
    auto: Automatic
    published: Published

    def method(self, name: Method) -> Automatic | Published:
        return self.auto if name == "auto" else self.published

    def write(self, path: Path) -> None:
        STORE.write(path, vars(self))


@file_stage(keep=4)
def load_model(path: Path | None) -> SegmentationModel:
    """The user's own, or with None the shipped one."""
    with STORE.reading(path or shipped("resources") / "image-model.json") as stored:
        model = msgspec.convert(stored, SegmentationModel)
        if path:  # A trial shows whether the numbers fit the features.
            squares = np.random.default_rng(0).integers(256, size=(4, 4, 3), dtype=np.uint8)
            for method in (model.auto, model.published):
                method.segment(squares.repeat(20, axis=0).repeat(20, axis=1), Progress())
        return model
