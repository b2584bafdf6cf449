"""The cached steps of residual disease: what is trained once, and what is found once in a sample."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.folders import user_folder
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import file_stage, stage
from medseg_gui.modalities.cytometry.automatic import constants as tuned
from medseg_gui.modalities.cytometry.automatic.event_network import EventNetwork
from medseg_gui.modalities.cytometry.gating.compensation import Compensation
from medseg_gui.modalities.cytometry.gating.gates import Matrix, Step
from medseg_gui.modalities.cytometry.gating.pipeline import members
from medseg_gui.modalities.cytometry.gating.populations import Panel
from medseg_gui.modalities.cytometry.mrd import quality
from medseg_gui.modalities.cytometry.mrd.blast_search import (
    AdaptiveSearcher,
    BlastSearch,
    Searcher,
    is_unlike,
)
from medseg_gui.modalities.cytometry.mrd.cases import CaseTable
from medseg_gui.modalities.cytometry.mrd.gated_events import as_entry
from medseg_gui.modalities.cytometry.mrd.library import NORMAL_B, Components, Library
from medseg_gui.modalities.cytometry.mrd.markable_clusters import MarkableClusters
from medseg_gui.modalities.cytometry.mrd.stored import Diagnosis
from medseg_gui.modalities.cytometry.mrd.units import in_units
from medseg_gui.modalities.cytometry.published import autoencoder, gmm, svm
from medseg_gui.modalities.cytometry.published.training import Classifier
from medseg_gui.modalities.cytometry.sample import Sample

SWAPPED = "gmm-swapped"
"""The published mixtures with 2 components for the blasts and 10 for the rest."""
_KEPT_NETWORKS = 20
_CONTOUR_EVENTS = 5000

instability = stage(quality.instability)
case_table = file_stage(keep=2)(CaseTable.read)


@stage
def search(
    sample: Sample,
    matrix: Matrix | None,
    step: Step | None,
    channels: tuple[tuple[str, str], ...],
    library: Library | None,
    method: str,
    diagnosis: Diagnosis | None,
    progress: Progress,
) -> BlastSearch | None:
    """For each event of the file; None if the sample is unlike what is known. `channels` is by marker."""
    markers, names = zip(*channels, strict=True)
    order = sample.steady_order[members(sample, step)[sample.steady_order]]
    events, training = _in_units(sample, matrix, names, order), progress.part(0, 0.7)
    if library and is_unlike(_components(library), events):
        return None
    if diagnosis:
        find = guided_searcher(diagnosis, markers, library, training)
    else:
        assert library is not None
        find = searcher(library, method, training)
    found = find(events, progress.part(0.7, 1))
    probabilities, suspects = np.zeros(len(sample), np.float32), np.zeros(len(sample), bool)
    probabilities[order] = found.probabilities
    suspects[order] = False if found.suspects is None else found.suspects
    return BlastSearch(probabilities, suspects)


@stage
def searcher(library: Library, method: str, progress: Progress) -> Searcher:
    known = _components(library)
    if method == "adaptive":
        return AdaptiveSearcher(_network(library, progress), known)
    if method in ("gmm", SWAPPED):
        classify: Classifier = gmm.BayesMixtures.trained(
            library, *((2, 10) if method == SWAPPED else (10, 2))
        )
    else:
        classify = (svm if method == "svm" else autoencoder).trained(library, progress)
    return lambda events, progress: BlastSearch(classify(events, progress))


@file_stage(keep=16)
def guided_searcher(
    diagnosis: Diagnosis, markers: tuple[str, ...], library: Library | None, progress: Progress
) -> Searcher:
    entry = as_entry(diagnosis)
    if library is None:
        return AdaptiveSearcher(
            EventNetwork.of_diagnosis(entry, markers, progress), Library([entry]).components(markers)
        )
    general = _network(library, progress.part(0, 0.8))
    return AdaptiveSearcher(
        general.with_diagnosis(entry, library, progress.part(0.8, 1)), _components(library)
    )


@stage
def normal_b_cells(library: Library) -> Array:
    return library.drawn([NORMAL_B], _CONTOUR_EVENTS, np.random.default_rng(0))


@stage
def markable_clusters(
    sample: Sample,
    matrix: Matrix | None,
    step: Step | None,
    channels: tuple[tuple[str, str], ...],
    file_order: bool,
) -> MarkableClusters:
    markers, names = zip(*channels, strict=True)
    inside = members(sample, step)
    order = np.flatnonzero(inside) if file_order else sample.steady_order[inside[sample.steady_order]]
    return MarkableClusters.of(markers, _in_units(sample, matrix, names, order), order, len(sample))


@stage
def _components(library: Library) -> Components:
    return library.components(library.channels)


@stage
def _network(library: Library, progress: Progress) -> EventNetwork:
    """That of a library's file is kept between runs. Losing it only costs training it again."""
    if not library.sha256:
        return EventNetwork.of_library(library, progress)
    name = f"{library.sha256}-{tuned.RECIPE}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile):
        return EventNetwork.read(user_folder("mrd-networks") / name)
    network = EventNetwork.of_library(library, progress)
    with suppress(OSError):
        network.write((folder := user_folder("mrd-networks")) / name)
        for outdated in sorted(folder.glob("*.npz"), key=_written)[:-_KEPT_NETWORKS]:
            outdated.unlink()
    return network


def _written(path: Path) -> float:
    return path.stat().st_mtime


def _in_units(sample: Sample, matrix: Matrix | None, names: Sequence[str], events: Array) -> Array:
    return in_units(Panel(sample, Compensation(matrix, "")), [sample.channel(name) for name in names], events)
