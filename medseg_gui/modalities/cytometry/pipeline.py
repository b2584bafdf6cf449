"""From a file and the user's choices to counted populations, and on to residual disease."""

from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cytometry.automatic.cleanup import automatic_gates
from medseg_gui.modalities.cytometry.exchange import import_gates
from medseg_gui.modalities.cytometry.exchange.documents import Imported
from medseg_gui.modalities.cytometry.gating import compensation
from medseg_gui.modalities.cytometry.gating.gates import Matrix
from medseg_gui.modalities.cytometry.gating.populations import Panel, Step, members
from medseg_gui.modalities.cytometry.gating.tree import GateTree, assembled
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment, assess
from medseg_gui.modalities.cytometry.mrd.sign_off import basis_of
from medseg_gui.modalities.cytometry.mrd.units import Matching
from medseg_gui.modalities.cytometry.readers import EventFile
from medseg_gui.modalities.cytometry.readers.matrix_table import read_matrix
from medseg_gui.modalities.cytometry.sample import Sample
from medseg_gui.modalities.cytometry.settings import Annotations, Settings, SignOff


@dataclass(frozen=True, eq=False)
class Result:
    tree: GateTree
    settings: Settings
    annotations: Annotations
    data_sets: int
    medians: dict[str, Array]
    """For each population by id, one for each channel, if they were asked for."""
    mrd: Assessment | None = None
    signed: SignOff | None = None
    """The sign-off, while it still holds."""


def analyse(data: EventFile, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    tree = gated(data, settings, annotations, progress.part(0, 0.3))
    result = Result(tree, settings, annotations, len(data), {})
    if settings.medians:
        progress.partial(lambda: result)
        result = replace(result, medians=_medians(tree, progress.part(0.3, 0.4)))
    if settings.measures_mrd:
        progress.partial(lambda: result)
        mrd, signed = assess(tree, settings, annotations, progress.part(0.4, 1)), annotations.sign_off
        holds = signed and signed.basis == basis_of(tree, mrd, settings, annotations)
        result = replace(result, mrd=mrd, signed=signed if holds else None)
    return result


def gated(data: EventFile, settings: Settings, annotations: Annotations, progress: Progress) -> GateTree:
    progress.check()
    sample = data.sample(settings.data_set, progress)
    imported = import_gates(sample, settings.gates) if settings.gates else Imported()
    candidates = {
        "your edited matrix": annotations.matrix,
        f"the {imported.vendor} workspace's matrix": imported.matrix,
        "the CSV's matrix": read_matrix(settings.compensation) if settings.compensation else None,
    }
    panel = Panel(
        sample, compensation.choose(sample, settings.compensate, candidates), settings.other_fluorochromes
    )
    automatic = automatic_gates(panel, Matching.of(sample, settings.markers)) if settings.measures_mrd else []
    return GateTree.of(assembled([*automatic, *imported.gates], annotations), panel, imported, progress)


def _medians(tree: GateTree, progress: Progress) -> dict[str, Array]:
    matrix = tree.panel.compensation.applied
    return {
        identity: _median(tree.sample, matrix, tree.step(identity))
        for identity in progress.each([key for key, count in tree.counts.items() if count], "Medians")
    }


@stage
def _median(sample: Sample, matrix: Matrix | None, step: Step | None) -> Array:
    panel, events = Panel(sample, compensation.Compensation(matrix, "")), members(sample, step)
    columns = (panel.values(channel.name)[events] for channel in sample.channels)
    return np.array([np.nan if np.isnan(values).all() else np.nanmedian(values) for values in columns])
