"""What the classifiers of Rota et al. (2016) are trained on.

Each is fixed once trained: it maps events, as (channels, events), to the probability of being a blast.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.mrd.library import NORMAL_B, OTHER, TARGET, Library
from medseg_gui.numerics.statistics import sigmoid

Classifier = Callable[[Array, Progress], Array]

_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class TrainingEvents:
    """As many blasts as other cells, with the prior that puts the balance right."""

    blasts: Array
    others: Array
    prior: float

    @classmethod
    def drawn(cls, library: Library, count: int) -> "TrainingEvents":
        """Every sample counts alike. The prior is the blasts' average relative frequency."""
        random = np.random.default_rng(0)
        blasts, others = (library.drawn(names, count, random) for names in ([TARGET], [OTHER, NORMAL_B]))
        return cls(blasts, others, library.target_share)

    @property
    def labelled(self) -> tuple[Array, Array]:
        """(events, channels), and which are blasts."""
        return np.c_[self.blasts, self.others].T, np.repeat([True, False], self.blasts.shape[1])

    def with_prior(self, even_log_odds: Array) -> Array:
        return sigmoid(even_log_odds + np.log(self.prior / (1 - self.prior)))


def in_blocks(classify: Callable[[Array], Array]) -> Classifier:
    def classifier(events: Array, progress: Progress) -> Array:
        starts = progress.each(range(0, events.shape[1], _BLOCK), "Classifying events")
        return np.concatenate(
            [classify(events[:, start : start + _BLOCK].T) for start in starts], dtype=np.float32
        )

    return classifier
