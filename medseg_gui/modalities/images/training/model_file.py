"""Both methods' trained numbers in one JSON file."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.files import replacing, stamp
from medseg_gui.core.folders import shipped
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.automatic.watershed_merging import Automatic
from medseg_gui.modalities.images.published import Published

FORMAT = 1
"""The features are part of the format: a model means nothing under other ones."""
_MAX_BYTES = 10 * 2**20


@dataclass(frozen=True, eq=False)
class SegmentationModel:
    format: int
    pictures: int
    auto: Automatic
    published: Published

    def method(self, name: str) -> Automatic | Published:
        return self.auto if name == "auto" else self.published

    def write(self, path: Path) -> None:
        with replacing(path) as temporary:
            temporary.write_bytes(msgspec.json.encode(self) + b"\n")


def load_model(path: Path | None) -> SegmentationModel:
    """The user's own, or with None the shipped one."""
    return _read(path, stamp(path)) if path else _read(shipped("resources") / "image-model.json", None)


@lru_cache(maxsize=4)
def _read(path: Path, file_stamp: tuple[int, int] | None) -> SegmentationModel:
    with reading(path, "Images model"):
        with path.open("rb") as stream:
            stored = msgspec.json.decode(stream.read(_MAX_BYTES))
        if stored["format"] > FORMAT:
            raise UserError(f"this model has format {stored['format']}, which is newer. Update MedSeg.", path)
        model = msgspec.convert(stored, SegmentationModel)
        if file_stamp:  # A trial shows whether the numbers fit the features.
            squares = np.random.default_rng(0).integers(256, size=(4, 4, 3), dtype=np.uint8)
            for method in (model.auto, model.published):
                method.segment(squares.repeat(20, axis=0).repeat(20, axis=1), Progress())
        return model
