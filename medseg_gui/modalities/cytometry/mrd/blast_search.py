"""What a library, a diagnosis or both find in a sample's intact cells."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.automatic import clusters
from medseg_gui.modalities.cytometry.automatic import constants as tuned
from medseg_gui.modalities.cytometry.automatic.event_network import EventNetwork
from medseg_gui.modalities.cytometry.mrd import mixtures
from medseg_gui.modalities.cytometry.mrd.library import Components
from medseg_gui.modalities.cytometry.mrd.units import SPAN
from medseg_gui.numerics.statistics import sigmoid

_COMPARED_EVENTS, _COMPARED_CLUSTERS = 1500, 8


@dataclass(frozen=True, eq=False)
class BlastSearch:
    probabilities: Array
    suspects: Array | None = None
    """Which events form a second or a doubtful population."""


Searcher = Callable[[Array, Progress], BlastSearch]
"""Takes (channels, events) in the library's units, in an order that makes the first ones a fair sample."""


@dataclass(frozen=True, eq=False)
class AdaptiveSearcher:
    """The default method: clusters say whether a population is there, the network how far it reaches."""

    network: EventNetwork
    known: Components

    def __call__(self, events: Array, progress: Progress) -> BlastSearch:
        blast, changed = self.network.log_odds(events, progress.part(0, 0.6))
        either = np.logaddexp(blast, changed)
        near = np.flatnonzero(either > tuned.UNLIKELY)
        points = ((events[:, near].clip(tuned.FLOOR, SPAN).T - SPAN / 2) / self._spread).astype(np.float32)
        progress.update(0.6, "Finding populations")
        members = near[clusters.reached(points, blast[near], tuned.SURE, tuned.UNLIKELY, len(blast))]
        probabilities, suspects = np.zeros(len(blast), np.float32), np.zeros(len(blast), bool)
        probabilities[members] = sigmoid(blast[members] + tuned.MEMBER_ODDS)
        progress.update(0.9, "Finding populations")
        left = probabilities[near] <= 0.5
        second = clusters.reached(points[left], either[near[left]], tuned.SUSPECT, 0, len(blast))
        second |= clusters.siblings(points, ~left, self.known.antibodies)[left]
        suspects[near[left][second]] = second.sum() >= tuned.SECOND_SHARE * np.count_nonzero(~left)
        return BlastSearch(probabilities, suspects)

    @property
    def _spread(self) -> Array:
        variances = np.diagonal(self.known.mixture.covariances[self.known.is_target], axis1=1, axis2=2)
        deviations = np.sqrt(np.median(variances, axis=0))
        return np.asarray(np.maximum(deviations, tuned.NARROWEST) * np.sqrt(len(deviations)))


def is_unlike(known: Components, events: Array) -> bool:
    """Whether most events lie in clusters far from every known component."""
    found = mixtures.fit(events[:, :_COMPARED_EVENTS], _COMPARED_CLUSTERS, rounds=10)
    stains = known.antibodies or list(range(len(events)))
    distances = np.linalg.norm(found.means[:, None, stains] - known.mixture.means[:, stains], axis=2)
    return bool(found.weights[distances.min(axis=1) > tuned.UNLIKE].sum() > 0.5)
