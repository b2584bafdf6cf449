"""The blasts' level of each antibody, against that of normal B cells."""

import numpy as np

from medseg_gui.modalities.cytometry.automatic import cleanup
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.markers import is_antibody
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.units import in_units

Phenotype = tuple[tuple[str, ...], ...]
"""The headings, then the rows; empty where there is nothing to describe."""

_LEVELS = ((1.5, "−"), (2.2, "dim"), (3.2, "+"), (float("inf"), "++"))  # Upper limits, in library units.
_ALIKE = 0.3  # Library units: about twofold, for a bright stain.
_FEWEST_NORMAL = 20


def level_name(level: float) -> str:
    return next(word for limit, word in _LEVELS if level < limit)


def phenotype_of(tree: GateTree, assessment: Assessment) -> Phenotype:
    """By medians. Normal B cells are the sample's CD19+ cells that are neither blasts nor atypical."""
    stains = {
        m: c
        for m in assessment.markers
        if is_antibody(m) and (c := assessment.matching.channel(m)) and not c.linear
    }
    if not (assessment.stated.statement.detected and stains):
        return ()
    blasts = assessment.stated.blasts
    normal = ~blasts & (tree.members(cleanup.B_CELLS) if cleanup.B_CELLS in tree.counts else False)
    if assessment.atypical is not None:
        normal &= ~assessment.atypical

    def medians(events: np.ndarray) -> list[float]:
        return [
            float(np.median(row))
            for row in in_units(tree.panel, list(stains.values()), np.flatnonzero(events))
        ]

    own = medians(blasts)
    rows = [("", *stains), ("Blasts", *map(level_name, own))]
    if np.count_nonzero(normal) < _FEWEST_NORMAL:
        return (*rows, ("Normal B cells", *("too few" for _ in stains)))
    usual = medians(normal)
    return (*rows, ("Normal B cells", *map(level_name, usual)), ("Blasts are", *map(_compared, own, usual)))


def _compared(own: float, usual: float) -> str:
    if abs(own - usual) < _ALIKE or max(own, usual) < _LEVELS[0][0]:
        return "alike"
    return "brighter" if own > usual else "dimmer"
