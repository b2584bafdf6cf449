"""Every frame's mask, from a method's scores."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, painted
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published import mask_filter
from medseg_gui.modalities.cardiac.segmenter import Segmenter
from medseg_gui.modalities.cardiac.settings import MaskSettings

_RUN_VALUES = 2**23


@dataclass(frozen=True, eq=False)
class Masks:
    """One bit for each pixel. While a job runs, rows are still being filled and `ready` says which are."""

    segmenter: Segmenter
    shape: tuple[int, int]
    bits: Array
    ready: Array

    def at(self, frame: int) -> Array:
        row = self.bits[self._row(frame)]
        return np.unpackbits(row, count=self.shape[0] * self.shape[1]).reshape(self.shape).view(bool)

    def has(self, frame: int) -> bool:
        return bool(self.ready[self._row(frame)])

    def _row(self, frame: int) -> int:
        return max(0, min(frame, len(self.bits) - 1))


def drawn_labels(regions: tuple[Region, ...], shape: tuple[int, int]) -> Array:
    tissue, background = painted(regions, "label", shape)
    labels: Array = tissue.astype(np.int8) - background
    return labels


def fill_masks(
    movie: Movie,
    segmenter: Segmenter,
    settings: MaskSettings,
    regions: tuple[Region, ...],
    progress: Progress,
) -> Masks:
    """The frame on screen comes first, as a partial result."""
    count = segmenter.distinct
    bits = np.zeros((count, (movie.pixels + 7) // 8), np.uint8)
    masks = Masks(segmenter, movie.shape, bits, np.zeros(count, bool))
    added, removed = painted(regions, "correction", movie.shape)
    if movie.blanked is not None:
        removed |= movie.blanked

    def fill(frames: range) -> None:
        for frame, score in zip(frames, segmenter.scores(frames, progress), strict=True):
            bits[frame] = np.packbits(mask_filter.finish(score, settings, added, removed))
            masks.ready[frame] = True

    # Runs start at fixed frames, so the order in which they are solved cannot change the result.
    length = int(np.clip(_RUN_VALUES // movie.pixels, 8, 128))
    runs = [range(start, min(start + length, count)) for start in range(0, count, length)]
    if progress.on_partial and count > 1:
        shown = min(progress.focus or 0, count - 1)
        fill(range(shown, shown + 1))
        progress.partial(lambda: masks)
        runs = runs[shown // length :] + runs[: shown // length]
    for run in progress.each(runs, "Masking frames"):
        fill(run)
    return masks
