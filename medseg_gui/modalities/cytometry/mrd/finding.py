"""What a library finds in a sample's intact cells, by any of the methods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cytometry.mrd import adaptive, mixtures, published
from medseg_gui.modalities.cytometry.mrd.library import Components, Library
from medseg_gui.modalities.cytometry.sample import evenly

SWAPPED = "gmm-swapped"
"""The published mixtures with 2 components for the blasts and 10 for the rest."""
_UNLIKE = 0.8


@dataclass(frozen=True, eq=False)
class Suspect:
    """An atypical cluster."""

    events: Array
    strong: bool
    """A strong suspect matters from the detection limit on, a weak one from the quantification limit."""


@dataclass(frozen=True, eq=False)
class Finding:
    probabilities: Array
    suspects: Sequence[Suspect] = ()
    borderline: bool = False
    """Whether the verdict on a cluster was close."""


def find(library: Library, method: str, events: Array, progress: Progress) -> Finding:
    """`events` has a row for each of the library's channels."""
    if method != "adaptive":
        return Finding(_classifier(library, method, progress.part(0, 0.6))(events, progress.part(0.6, 1)))
    model = _model(library)
    fit = adaptive.fit(events, model, progress)
    strong, weak = model.judge.atypical(fit.clusters)
    suspects = [
        Suspect(
            np.flatnonzero(fit.clusters.probability(events, np.arange(len(strong)) == each) > 0.5),
            bool(strong[each]),
        )
        for each in np.flatnonzero(((strong | weak) & (fit.verdicts < 0.5))[:-1])
    ]
    return Finding(fit.probabilities, suspects, bool((np.abs(fit.verdicts - 0.5) < 0.47).any()))


def is_unlike(library: Library, events: Array) -> bool:
    """Whether most events lie in clusters far from every component of the library."""
    clusters = mixtures.fit(events[:, evenly(events.shape[1], 1500)], 8, rounds=10)
    known = _components(library)
    stains = known.antibodies or list(range(len(events)))
    distances = np.linalg.norm(clusters.means[:, None, stains] - known.mixture.means[:, stains], axis=2).min(
        axis=1
    )
    return bool(clusters.weights[distances > _UNLIKE].sum() > 0.5)


@stage
def _components(library: Library) -> Components:
    return library.components(library.channels)


@stage
def _model(library: Library) -> adaptive.Model:
    return adaptive.Model.of(_components(library))


@stage
def _classifier(library: Library, method: str, progress: Progress) -> published.Classifier:
    if method in ("gmm", SWAPPED):
        return published.BayesMixtures.trained(
            _components(library), *((2, 10) if method == SWAPPED else (10, 2))
        )
    train = published.train_svm if method == "svm" else published.train_autoencoder
    return train(_components(library), progress)
