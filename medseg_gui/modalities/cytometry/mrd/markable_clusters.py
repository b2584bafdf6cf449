"""With no library: the CD19+ cells as clusters for the technician to mark."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.mrd import mixtures
from medseg_gui.modalities.cytometry.sample import evenly

_COMPONENTS, _ORDINARY, _UNEXPLAINED = 10, 4000, 600
_SAME_CLUSTER = 0.3
"""How far, in the library's units, a marked cluster may move when the gates above it change."""


@dataclass(frozen=True, eq=False)
class MarkableClusters:
    markers: tuple[str, ...]
    centres: Array
    """(clusters, markers), the largest cluster first."""
    labels: Array
    """Each event's cluster in file order, or −1."""

    @classmethod
    def of(cls, markers: Sequence[str], events: Array, numbers: Array, total: int) -> "MarkableClusters":
        """`events` have these `numbers` in the file. A second fit favours what the first left out."""
        chosen = evenly(events.shape[1], _ORDINARY)
        rough = mixtures.fit(events[:, chosen], _COMPONENTS // 2, rounds=10)
        densities = np.concatenate([rough.shares(terms)[1] for terms in mixtures.in_blocks(events)])
        odd = np.argpartition(densities, min(_UNEXPLAINED, len(densities) - 1))[:_UNEXPLAINED]
        found = mixtures.merged(mixtures.fit(events[:, np.union1d(chosen, odd)], _COMPONENTS, rounds=30), 1.0)
        for _ in range(2):  # The second time with each cluster's true weight.
            nearest = np.concatenate(
                [found.shares(terms)[0].argmax(axis=0) for terms in mixtures.in_blocks(events)]
            )
            found = found.weighted(np.bincount(nearest, minlength=len(found)))
        order = np.argsort(-found.weights)
        labels = np.full(total, -1, np.int8)
        labels[numbers] = np.argsort(order)[nearest]
        return cls(tuple(markers), found.means[order[: np.count_nonzero(found.weights)]], labels)

    def marked(self, centres: Sequence[Sequence[float]]) -> list[int] | None:
        """The clusters at these centres, or None if one of them is no longer there."""
        if any(len(centre) != len(self.markers) for centre in centres):
            return None
        distances = [np.linalg.norm(self.centres - centre, axis=1) for centre in centres]
        return (
            None
            if any(each.min() > _SAME_CLUSTER for each in distances)
            else [int(d.argmin()) for d in distances]
        )
