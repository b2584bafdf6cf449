"""The default's stages: colour first, then the network where it is installed."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.capsule.automatic import classifier, second_opinion, signs
from medseg_gui.modalities.capsule.landmarks.cuts import Bounds, Cuts
from medseg_gui.modalities.capsule.readers.footage import Footage

_ROUND_SPANS = ((0, 0.85), (0.85, 0.93), (0.93, 1))  # Of the progress bar.


@stage
def colour_cuts(footage: Footage, bounds: Bounds, colon_evidence: float) -> Cuts:
    return signs.find_cuts(footage.features(), bounds, colon_evidence)


@stage
def network_cuts(
    footage: Footage, bounds: Bounds, colon_evidence: float, model: Path, progress: Progress
) -> Cuts:
    return second_opinion.combined(
        _survey(footage, model, progress),
        colour_cuts(footage, bounds, colon_evidence),
        bounds,
        lambda narrower: colour_cuts(footage, narrower, colon_evidence),
    )


def descriptions(footage: Footage, frames: Sequence[int], progress: Progress) -> Array:
    """Two at once, so that one frame is decoded while the network looks at another."""

    def describe(frame: int) -> Array:
        progress.check()
        return _description(footage, frame, progress)

    with ThreadPoolExecutor(2) as pool:
        described = pool.map(describe, frames)
        return np.array(
            [next(described) for _ in progress.each(frames, "The network is looking at the study")]
        )


@stage
def _description(footage: Footage, frame: int, progress: Progress) -> Array:
    return classifier.describe(footage.field.crop(footage.picture_or_black(frame)), progress)


@stage
def _survey(footage: Footage, model: Path, progress: Progress) -> second_opinion.Survey:
    def describe(frames: Sequence[int], turn: int) -> Array:
        return descriptions(footage, frames, progress.part(*_ROUND_SPANS[min(turn, len(_ROUND_SPANS) - 1)]))

    colour = colour_cuts(footage, ((0, len(footage)),) * 3, 1.0)
    return second_opinion.survey(
        footage.features()["usable"], colour, classifier.read_classifier(model), describe
    )
