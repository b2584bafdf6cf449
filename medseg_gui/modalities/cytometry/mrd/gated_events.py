"""A gated sample as an entry of a library, or as the diagnosis of its case."""

import re
from collections.abc import Sequence

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.modalities.cytometry.automatic import cleanup
from medseg_gui.modalities.cytometry.gating.populations import named
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd.library import (
    KEPT_TYPE,
    MOST_KEPT,
    NORMAL_B,
    OTHER,
    TARGET,
    LibrarySample,
    entry_of,
)
from medseg_gui.modalities.cytometry.mrd.stored import Diagnosis
from medseg_gui.modalities.cytometry.mrd.units import Matching, in_units
from medseg_gui.modalities.cytometry.settings import Settings

FEWEST_DIAGNOSED = 40
"""Blasts, below which a sample says too little of their spread to guide others."""


def manual_gate(tree: GateTree, settings: Settings) -> str:
    """The id of the user's own gate for the target, or none."""
    if settings.target:
        return named(tree.populations, settings.target).gate.id
    every = [
        each
        for each in tree.populations.values()
        if re.fullmatch(r"(?i)blast(s|en)?", each.gate.name.strip())
    ]
    return (
        named(tree.populations, every[0].path if len(every) == 1 else every[0].gate.name).gate.id
        if every
        else ""
    )


def groups_of(tree: GateTree, blasts: Array, matching: Matching, markers: Sequence[str]) -> dict[str, Array]:
    """The intact cells in three groups, each as (markers, events) in the library's units, shuffled."""
    channels = [channel for marker in markers if (channel := matching.channel(marker))]
    others = tree.members(cleanup.innermost(tree, cleanup.INTACT)) & ~blasts
    normal = others & (tree.members(cleanup.B_CELLS) if cleanup.B_CELLS in tree.counts else False)
    groups, order = {OTHER: others & ~normal, NORMAL_B: normal, TARGET: blasts}, tree.sample.steady_order
    return {name: in_units(tree.panel, channels, order[inside[order]]) for name, inside in groups.items()}


def diagnosis_of(tree: GateTree, blasts: Array, settings: Settings) -> Diagnosis:
    if not settings.case:
        raise UserError("Give the sample a “Case” first.")
    if np.count_nonzero(blasts) < FEWEST_DIAGNOSED:
        raise UserError(f"A diagnosis needs at least {FEWEST_DIAGNOSED} blasts. Gate or mark them first.")
    matching = Matching.of(tree.sample, settings.markers)
    markers = tuple(matching.markers())
    groups = groups_of(tree, blasts, matching, markers)
    kept = tuple((name, events[:, :MOST_KEPT].astype(KEPT_TYPE).tobytes()) for name, events in groups.items())
    return Diagnosis(settings.case, settings.tube, fingerprint(tree.sample.path), markers, kept)


def events_of(diagnosis: Diagnosis) -> dict[str, Array]:
    size = len(diagnosis.channels)
    return {
        name: np.frombuffer(kept, KEPT_TYPE).reshape(size, -1).astype(np.float32)
        for name, kept in diagnosis.groups
    }


def as_entry(diagnosis: Diagnosis) -> LibrarySample:
    return entry_of(diagnosis.case, "diagnosis", diagnosis.channels, events_of(diagnosis))
