"""The automatic population set against the manual gate, and turned into gates of its own."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AGREED, AUTOMATIC, DISPUTED, USER
from medseg_gui.modalities.cytometry.automatic import cleanup
from medseg_gui.modalities.cytometry.gating.gates import Dimension, Plot, Polygon, Scale
from medseg_gui.modalities.cytometry.gating.populations import COLOURS
from medseg_gui.modalities.cytometry.gating.shapes import contains
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.units import SPAN, in_units, scale_of
from medseg_gui.modalities.cytometry.plots.contours import Contoured
from medseg_gui.modalities.cytometry.plots.figures import Colouring, Tint
from medseg_gui.modalities.cytometry.plots.sheet import plot_of, unscaled
from medseg_gui.modalities.cytometry.sample import Channel, evenly

_USUAL_PAIRS = (("CD45", "CD10"), ("CD20", "CD34"), ("CD38", "CD10"))
_MOST_COMPARED = 3000
_MOST_STEPS, _WORTH_A_STEP = 3, 0.01
_MOST_CORNERS = 10


def legend(assessment: Assessment) -> dict[str, str]:
    """Each kind of event with its colour, in the order of `_kinds`."""
    if assessment.clusters and assessment.states_manual and not assessment.manual:
        return {}
    both = {"Both": AGREED, "Manual only": USER, "Automatic only": AUTOMATIC}
    shown = both if is_compared(assessment) else {"Blasts": USER if assessment.states_manual else AUTOMATIC}
    return shown | ({"Atypical": DISPUTED} if assessment.atypical is not None else {})


def is_compared(assessment: Assessment) -> bool:
    return assessment.manual is not None and assessment.automatic.statement.count is not None


def colouring(
    tree: GateTree, assessment: Assessment, cluster: int | None = None, contoured: Sequence[Contoured] = ()
) -> Colouring:
    """`tree` may be a preview in mid-drag: the manual gate follows. Clusters yet to mark have colours."""
    if assessment.clusters and (cluster is not None or not legend(assessment)):
        labels = _in_step(tree, assessment.clusters.labels)
        shown = range(len(assessment.clusters.centres)) if cluster is None else [cluster]
        return Colouring(
            tree, [Tint(labels == each, cluster_colour(each), cluster is not None) for each in shown]
        )
    kinds = zip(_kinds(tree, assessment), legend(assessment).values(), strict=False)
    return Colouring(tree, [Tint(events, colour, on_top=True) for events, colour in kinds], contoured)


def cluster_colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def scores(found: Array, true: Array) -> tuple[float | None, float | None, float | None]:
    """Precision, recall and F1; None where there is nothing to divide by."""
    both, ours, theirs = (int(np.count_nonzero(each)) for each in (found & true, found, true))
    return (
        both / ours if ours else None,
        both / theirs if theirs else None,
        2 * both / (ours + theirs) if ours + theirs else None,
    )


def plots(tree: GateTree, assessment: Assessment) -> list[Plot]:
    """First the two markers that best separate the disputed events, the manual gate, the usual pairs."""
    kinds = _kinds(tree, assessment)
    marked, cells = np.any(kinds, axis=0), cleanup.innermost(tree, cleanup.B_CELLS)
    if np.count_nonzero(marked & ~tree.members(cells)) > 0.2 * np.count_nonzero(marked):
        cells = cleanup.innermost(tree, cleanup.INTACT)
    groups = marked, tree.members(cells) & ~marked
    if assessment.atypical is not None:
        groups = assessment.atypical, groups[1]
    elif is_compared(assessment) and min(kinds[0].sum(), (kinds[1] | kinds[2]).sum()) > 2:
        groups = kinds[1] | kinds[2], kinds[0]
    pairs = [_separating(tree, _channels(assessment), *groups)]
    pairs += [
        [channel for each in pair if (channel := assessment.matching.channel(each))] for pair in _USUAL_PAIRS
    ]
    found = [plot_of(tree.panel, cells, [each.name for each in pair]) for pair in pairs if len(pair) == 2]
    if (
        assessment.manual
        and (manual := tree.populations.get(assessment.manual_gate))
        and manual.gate.dimensions
    ):
        found.insert(1, unscaled(manual.gate.parent, manual.gate.dimensions))
    return found


def as_gates(tree: GateTree, assessment: Assessment) -> list[tuple[Polygon, tuple[Dimension, ...]]]:
    """Nested polygons, the first inside the intact cells, that best hold the automatic blasts."""
    wanted, inside = assessment.automatic.blasts, tree.members(cleanup.innermost(tree, cleanup.INTACT))
    groups = np.flatnonzero(wanted), np.flatnonzero(inside & ~wanted)
    samples = [
        group[evenly(len(group), most)] for group, most in zip(groups, (_MOST_COMPARED, 100_000), strict=True)
    ]
    weights = np.repeat(
        [len(g) / max(len(s), 1) for g, s in zip(groups, samples, strict=True)], [len(s) for s in samples]
    )
    events, channels = np.concatenate(samples), _channels(assessment)
    is_blast, places = wanted[events], in_units(tree.panel, channels, events) / SPAN
    kept, best = np.ones(len(events), bool), 0.0
    steps: list[tuple[Polygon, tuple[Dimension, ...]]] = []
    hulls = {pair: _hull(places[list(pair)][:, is_blast]) for pair in combinations(range(len(channels)), 2)}
    held = {pair: contains(hull, [Scale()] * 2, list(places[list(pair)])) for pair, hull in hulls.items()}
    while held and len(steps) < _MOST_STEPS:
        f1 = {
            pair: 2 * weights[kept & each & is_blast].sum() / (weights[kept & each].sum() + len(groups[0]))
            for pair, each in held.items()
        }
        pair = max(f1, key=lambda key: f1[key])
        if steps and f1[pair] < best + _WORTH_A_STEP:
            break
        best, kept = f1[pair], kept & held.pop(pair)
        axes = (channels[row] for row in pair)
        steps.append(
            (hulls[pair], tuple(Dimension(each.name, scale_of(each), marker=each.marker) for each in axes))
        )
    return steps


def _kinds(tree: GateTree, assessment: Assessment) -> list[Array]:
    automatic = _in_step(tree, assessment.automatic.blasts)
    manual = (
        tree.members(assessment.manual_gate)
        if assessment.manual and assessment.manual_gate in tree.counts
        else automatic
    )
    kinds = (
        [automatic & manual, manual & ~automatic, automatic & ~manual]
        if is_compared(assessment)
        else [manual]
    )
    return kinds if assessment.atypical is None else [*kinds, _in_step(tree, assessment.atypical) & ~manual]


def _in_step(tree: GateTree, values: Array) -> Array:
    """Values for every event, or for those of the preview if the tree is one."""
    return values if len(values) == len(tree.sample) else values[evenly(len(values), len(tree.sample))]


def _channels(assessment: Assessment) -> list[Channel]:
    return [channel for marker in assessment.markers if (channel := assessment.matching.channel(marker))]


def _separating(tree: GateTree, channels: Sequence[Channel], *groups: Array) -> list[Channel]:
    """The pair with the greatest Fisher distance between two groups of events."""
    events = [np.flatnonzero(group) for group in groups]
    if len(channels) < 2 or min(map(len, events)) < 3:
        return []
    first, second = (
        in_units(tree.panel, channels, each[evenly(len(each), _MOST_COMPARED)]) for each in events
    )
    gap, spread = (
        first.mean(axis=1) - second.mean(axis=1),
        np.cov(first) + np.cov(second) + 1e-4 * np.eye(len(first)),
    )
    pairs = [list(pair) for pair in combinations(range(len(channels)), 2)]
    best = max(pairs, key=lambda pair: gap[pair] @ np.linalg.solve(spread[np.ix_(pair, pair)], gap[pair]))
    return [channels[row] for row in best]


def _hull(places: Array) -> Polygon:
    """Around all but the farthest hundredth, with few enough corners to edit."""
    offsets = (places - np.median(places, axis=1, keepdims=True)) / (places.std(axis=1, keepdims=True) + 1e-6)
    central = places[:, (reach := np.hypot(*offsets)) <= np.percentile(reach, 99)].T
    padded = central[:, None] + 0.004 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    corners = cv2.convexHull(padded.reshape(-1, 2).astype(np.float32))
    if len(corners) > _MOST_CORNERS:
        corners = cv2.approxPolyN(corners, _MOST_CORNERS)
    return Polygon(tuple((x, y) for x, y in corners.reshape(-1, 2).tolist()))
