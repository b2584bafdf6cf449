"""Whether events that look like blasts form a population, and which events it reaches.

A stray has no close neighbours, and the tail of a normal population has normal ones. So a population needs
anchors: events whose nearest neighbours are close, and look like blasts too. Nothing here is fitted or
random, so a few events more or fewer move the answer only a little.
"""

from collections.abc import Sequence

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.automatic import constants as tuned

_MOST_LIKELY, _MOST_UNLIKELY = 4000, 12_000
_FIRST_ANCHORS, _BLOCK = 128, 1024
_CLONE_DEVIATIONS, _LEAST_OFFSET = 4.5, 0.1  # Median absolute deviations (3 of a Gaussian's), and spreads.
_FEWEST_CHANNELS = 6  # With fewer, unrelated populations often differ in just one.


def reached(points: Array, log_odds: Array, sure: float, least: float, cells: int) -> Array:
    """Which events above the log odds `least` belong to a population that is `sure` somewhere.

    `points` is (events, channels) in spreads, in an order that makes the first ones a fair sample.
    """
    found, anchors = np.zeros(len(points), bool), _anchors(points, log_odds, sure, cells)
    waiting = np.flatnonzero(log_odds > least)
    sparseness = max(tuned.DENSE_ANCHORS / max(len(anchors), 1), 1) ** (1 / points.shape[1])
    reach = tuned.REACH * np.where(log_odds > tuned.PLAIN_BLAST, sparseness, 1)
    # In a large population, a few anchors settle most events.
    for some in (anchors[:_FIRST_ANCHORS], anchors[_FIRST_ANCHORS:]):
        if len(some) and len(waiting):
            near = _squares_to_nearest(points[waiting], some) < reach[waiting] ** 2
            found[waiting[near]], waiting = True, waiting[~near]
    return found


def siblings(points: Array, blasts: Array, markers: Sequence[int]) -> Array:
    """Which `points` form a population that is like the `blasts` among them in all but one of these markers.

    It is as concentrated around their centre as they are, which the edge of another population is not.
    """
    found, clone = np.zeros(len(points), bool), points[blasts][:_MOST_LIKELY]
    if len(clone) < tuned.FEWEST_COMPARED or points.shape[1] < _FEWEST_CHANNELS:
        return found
    # The part of a sibling that was counted must not widen the clone.
    offsets = np.abs(clone - np.median(clone, axis=0))
    clone = clone[(offsets <= _CLONE_DEVIATIONS * np.median(offsets, axis=0) + _LEAST_OFFSET).all(axis=1)]
    centre, covariance = clone.mean(axis=0), np.cov(clone.T) + 1e-3 * np.eye(points.shape[1])
    precision = np.linalg.inv(covariance)

    def squares_without_each(rows: Array) -> Array:
        pulls = (rows - centre) @ precision
        return np.asarray(
            (pulls * (rows - centre)).sum(axis=1, keepdims=True) - pulls**2 / np.diag(precision)
        )

    inner, outer = np.percentile(squares_without_each(clone), [50, 95], axis=0)
    squares = squares_without_each(points)
    for marker in markers:
        differs = np.abs(points[:, marker] - centre[marker]) > tuned.SIBLING_GAP * np.sqrt(
            covariance[marker, marker]
        )
        like = differs & (squares[:, marker] < outer[marker])
        if (
            like.sum() >= tuned.FEWEST_COMPARED
            and (squares[like, marker] < inner[marker]).mean() > tuned.SIBLING_CORE
        ):
            found |= like
    return np.asarray(found & ~blasts)


def _anchors(points: Array, log_odds: Array, sure: float, cells: int) -> Array:
    likely = np.flatnonzero(log_odds > tuned.LIKELY)[:_MOST_LIKELY]
    if len(likely) < tuned.NEIGHBOURS // 2 or log_odds.max() < sure:
        return points[:0]
    from scipy.sparse import coo_array  # Slow to import, and gating does not need them.
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    others = np.flatnonzero((log_odds > tuned.UNLIKELY) & (log_odds <= tuned.LIKELY))
    # Where the likely events were thinned, so are their rivals.
    others = others[others < likely[-1]] if len(likely) == _MOST_LIKELY else others
    known = np.r_[likely, others[np.argsort(-log_odds[others], kind="stable")[:_MOST_UNLIKELY]]]
    _, nearest = KDTree(points[known]).query(
        points[likely], tuned.NEIGHBOURS, distance_upper_bound=tuned.LOOSEST
    )
    evidence = np.r_[log_odds[known], -np.inf][nearest].mean(
        axis=1
    )  # A missing neighbour is one past the end.
    # The more blasts there are, the likelier it is that cells which join on to them are blasts too.
    prior = np.log(max(np.count_nonzero(log_odds > sure) / cells / tuned.LARGE_SHARE, 1))
    holds = np.r_[
        evidence > min(tuned.CONTINUING - prior, evidence.max() - tuned.BELOW_PEAK),
        np.zeros(len(others) + 1, bool),
    ]
    first, column = np.nonzero(holds[nearest] & holds[: len(likely), None])
    links = coo_array((np.ones(len(first)), (first, nearest[first, column])), (len(likely),) * 2)
    _, groups = connected_components(links, directed=False)
    return np.asarray(points[likely[np.isin(groups, groups[evidence > sure]) & holds[: len(likely)]]])


def _squares_to_nearest(points: Array, anchors: Array) -> Array:
    lengths, doubled = (anchors**2).sum(axis=1)[:, None], -2 * anchors
    blocks = (points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK))
    return np.concatenate(
        [(doubled @ each.T + lengths).min(axis=0) + (each**2).sum(axis=1) for each in blocks]
    )
