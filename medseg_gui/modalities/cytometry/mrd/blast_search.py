"""What a library finds in a sample's intact cells, by any of the methods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cytometry.automatic import adaptive
from medseg_gui.modalities.cytometry.mrd import mixtures
from medseg_gui.modalities.cytometry.mrd.library import Components, Library
from medseg_gui.modalities.cytometry.published import classifiers
from medseg_gui.modalities.cytometry.sample import evenly

SWAPPED = "gmm-swapped"
"""The published mixtures with 2 components for the blasts and 10 for the rest."""
_UNLIKE = 0.8
_SURELY_POSITIVE = 10


@dataclass(frozen=True, eq=False)
class Suspect:
    """An atypical cluster."""

    events: Array
    strong: bool
    """A strong suspect matters from the detection limit on, a weak one from the quantification limit."""


@dataclass(frozen=True, eq=False)
class BlastSearch:
    probabilities: Array
    suspects: Sequence[Suspect] = ()
    borderline: bool = False
    """Whether the verdict on a cluster was close."""


def find(library: Library, method: str, events: Array, progress: Progress) -> BlastSearch:
    """`events` has a row for each of the library's channels."""
    if method != "adaptive":
        return BlastSearch(_classifier(library, method, progress.part(0, 0.6))(events, progress.part(0.6, 1)))
    model = _model(library)
    fit = adaptive.fit(events, model, progress.part(0, 0.5))
    suspects = _suspects(events, fit, model)
    if not any(each.strong for each in suspects) and (fit.probabilities > 0.5).sum() < _SURELY_POSITIVE:
        # One fit can lose a new phenotype inside a neighbour, so a negative is fitted again.
        second = adaptive.fit(events[:, ::-1], model, progress.part(0.5, 1))
        suspects += [each for each in _suspects(events, second, model, unfamiliar=True) if each.strong]
    return BlastSearch(fit.probabilities, suspects, bool((np.abs(fit.verdicts - 0.5) < 0.47).any()))


def _suspects(
    events: Array, fit: adaptive.SampleFit, model: adaptive.LibraryMixture, unfamiliar: bool = False
) -> list[Suspect]:
    strong, weak = model.judge.atypical(fit.clusters, unfamiliar)
    return [
        Suspect(
            np.flatnonzero(fit.clusters.probability(events, np.arange(len(strong)) == each) > 0.5),
            bool(strong[each]),
        )
        for each in np.flatnonzero(((strong | weak) & (fit.verdicts < 0.5))[:-1])
    ]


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
def _model(library: Library) -> adaptive.LibraryMixture:
    return adaptive.LibraryMixture.of(_components(library))


@stage
def _classifier(library: Library, method: str, progress: Progress) -> classifiers.Classifier:
    if method in ("gmm", SWAPPED):
        return classifiers.BayesMixtures.trained(
            _components(library), *((2, 10) if method == SWAPPED else (10, 2))
        )
    train = classifiers.train_svm if method == "svm" else classifiers.train_autoencoder
    return train(_components(library), progress)
