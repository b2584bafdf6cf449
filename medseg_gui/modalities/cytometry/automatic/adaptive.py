"""The default method: the library's components seed a mixture that is then fitted to the sample itself.

Whole clusters are judged, not single events. Stray events form no cluster, and so are not counted.
"""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.automatic.cluster_scores import ClusterScorer
from medseg_gui.modalities.cytometry.mrd.library import Components
from medseg_gui.modalities.cytometry.mrd.mixtures import Mixture, from_shares, in_blocks, merged, products
from medseg_gui.modalities.cytometry.sample import evenly

_SCOUTED, _ORDINARY, _RAREST, _CLOSER = 1200, 2500, 600, 4
_SEEDS = 48
_VOTING, _VOTERS = 150, 4000
"""Frozen components that give a second opinion, and the events that their weights are fitted to."""
_EVEN_SCORE, _SECOND_OPINION, _STEEPNESS = 0.5, 0.3, 25
_PRIOR_EVENTS = 10
"""How many events' worth a cluster's starting shape counts for."""
_SAME = 0.7
"""Clusters closer than this Bhattacharyya distance are one population."""
_LEAST_EVIDENCE = 18
"""The log likelihood that a cluster must add to be kept."""
_NEIGHBOURS = 8
_ROUNDS, _CLOSER_ROUNDS = 5, 2
_FEWEST_BORDERED, _FRINGE_SCORE = 60, 0.4


@dataclass(frozen=True, eq=False)
class LibraryMixture:
    """What is worked out once for a library."""

    components: Components
    judge: ClusterScorer
    target: Mixture
    """One Gaussian over all the library's target populations."""
    stray: Mixture
    """One broad Gaussian, for events that belong to no population."""

    @classmethod
    def of(cls, components: Components) -> "LibraryMixture":
        even = components.mixture.weighted(np.ones(len(components.mixture)))
        target, whole = even.taking(components.is_target).pooled(), even.pooled()
        stray = Mixture(np.ones(1), whole.means, 1.5 * whole.covariances)
        return cls(components, ClusterScorer.trained_on(components), target.weighted(np.ones(1)), stray)


@dataclass(frozen=True, eq=False)
class SampleFit:
    clusters: Mixture
    """Weighted by events. The last takes the strays."""
    verdicts: Array
    """For each cluster, the probability that it is the target."""
    probabilities: Array
    """The same for each event."""


def fit(events: Array, model: LibraryMixture, progress: Progress) -> SampleFit:
    scouted = products(events[:, evenly(events.shape[1], _SCOUTED)])
    clusters = _adapted(
        scouted, np.ones(scouted.shape[1], np.float32), model, progress.part(0, 0.1), rounds=1
    )
    rarities = _rarities(events, clusters, model, progress.part(0.1, 0.3))
    enriched = _enriched(events, rarities, 1)
    clusters = _adapted(*enriched, model, progress.part(0.3, 0.6), rounds=_ROUNDS)
    terms, weights = _enriched(events, rarities, _CLOSER)
    for _ in progress.part(0.6, 0.8).each(range(_CLOSER_ROUNDS), "Fitting the sample"):
        clusters = _pruned(_merged(_refitted(clusters, terms, weights, 5)), terms, weights)
    clusters = _refitted(clusters, terms, weights, 5)
    progress.update(0.8, "Classifying events")
    scores = np.r_[model.judge.score(clusters)[:-1], 0]
    if scores.max() < _EVEN_SCORE - _SECOND_OPINION / 2:
        return SampleFit(clusters, np.zeros(len(clusters)), np.zeros(events.shape[1], np.float32))
    some = evenly(len(enriched[1]), _VOTERS)
    kept, frozen = _frozen(enriched[0][:, some], enriched[1][some], model.components.mixture, _VOTING)
    is_target, shares = model.components.is_target[kept], clusters.shares(terms)[0] * weights
    support = shares @ (is_target.astype(np.float32) @ frozen.shares(terms)[0]) / (shares.sum(axis=1) + 1e-20)
    verdicts = 1 / (1 + np.exp(-_STEEPNESS * (scores + _SECOND_OPINION * (support - 0.5) - _EVEN_SCORE)))
    found = clusters.weights * verdicts
    if found.sum() < _FEWEST_BORDERED:
        return SampleFit(clusters, verdicts, clusters.probability(events, verdicts))
    # The population may shade into normal cells. Its border goes where the library's experts drew theirs.
    probabilities = clusters.probability(events, np.maximum(verdicts, scores > _FRINGE_SCORE))
    near = np.flatnonzero(probabilities > 0.01)
    owned = np.minimum(probabilities[near], frozen.probability(events[:, near], is_target))
    some = evenly(len(near), _VOTERS)
    parts = from_shares(
        np.stack([owned, probabilities[near] - owned])[:, some], products(events[:, near[some]])
    )
    disowned = np.average(support, weights=found) < 0.5
    if disowned and not (verdicts.max() > 0.5 and _is_mostly_normal(parts, model.judge)):
        return SampleFit(clusters, verdicts, clusters.probability(events, verdicts))
    if parts.weights.min() >= 2 * _PRIOR_EVENTS:  # One Gaussian for each side evens out a ragged border.
        owned = np.minimum(probabilities[near], parts.probability(events[:, near], np.array([1, 0])))
    probabilities[near] = owned
    return SampleFit(clusters, verdicts, probabilities)


def _is_mostly_normal(parts: Mixture, judge: ClusterScorer) -> bool:
    """Whether the judge agrees that only the first part is the target. If not, the library lacks its like."""
    if parts.weights.min() < 2 * _PRIOR_EVENTS:
        return False
    owned, disowned = judge.score(parts)
    return bool(owned > _EVEN_SCORE and disowned < min(owned - 0.3, 0.6))


def _rarities(events: Array, rough: Mixture, model: LibraryMixture, progress: Progress) -> Array:
    """Each event's rank among the least explained or among the most like the target, whichever is better."""
    scores = []
    for terms in in_blocks(events):
        progress.check()
        density = rough.shares(terms)[1]
        scores.append([density, density - model.target.coefficients[0] @ terms])
    bins = ((np.concatenate(scores, axis=1).clip(-200, 50) + 200) * 16).astype(np.intp)
    unexplained, like_target = (np.bincount(each).cumsum().take(each) for each in bins)
    return np.asarray(np.minimum(2 * unexplained, like_target))


def _enriched(events: Array, rarities: Array, effort: int) -> tuple[Array, Array]:
    """The products of events to fit, and how many each stands for. The rarest are all there."""
    chances = np.minimum(effort * np.maximum(_RAREST / rarities, _ORDINARY / len(rarities)), 1)
    chosen = np.flatnonzero(np.diff(np.floor(chances.cumsum()), prepend=0))
    return products(events[:, chosen]), (1 / chances[chosen]).astype(np.float32)


def _adapted(terms: Array, weights: Array, model: LibraryMixture, progress: Progress, rounds: int) -> Mixture:
    stray = model.stray.weighted(np.array([0.001 * weights.sum()]))
    some = evenly(len(weights), 2000)
    # Rare events count as much as common ones in the choice of seeds.
    _, seeds = _frozen(terms[:, some], np.ones(len(some), np.float32), model.components.mixture, _SEEDS)
    clusters = Mixture.joined([seeds.weighted(seeds.shares(terms)[0] @ weights), stray])
    for number in progress.each(range(rounds), "Fitting the sample"):
        if 0 < number < rounds - 1:
            clusters = _with_new_cluster(clusters, terms, weights, model)
        clusters = _merged(_refitted(clusters, terms, weights, 6))
        clusters = _pruned(clusters, terms, weights)
    return _refitted(clusters, terms, weights, 6)


def _frozen(terms: Array, weights: Array, library: Mixture, number: int) -> tuple[Array, Mixture]:
    """The library's components that explain most, and their mixture: EM on the weights alone."""
    shares, _ = library.weighted(np.ones(len(library))).shares(terms)
    kept, mix = np.arange(len(library)), np.ones(len(library), np.float32)
    for step in range(25):
        mix = np.maximum(mix * (shares @ (weights / (mix @ shares + 1e-20))), 1e-8)
        if step % 5 == 1:
            best = np.argsort(-(mix * (shares @ (1 / (mix @ shares + 1e-20)))))[: max(number, len(mix) // 3)]
            kept, mix, shares = kept[best], mix[best], shares[best]
    return kept, library.taking(kept).weighted(mix)


def _refitted(clusters: Mixture, terms: Array, weights: Array, steps: int) -> Mixture:
    """EM that holds each cluster a little to where it began, and the strays' shape altogether."""
    start = clusters
    for _ in range(steps):
        shares = clusters.shares(terms)[0]
        shares *= weights
        found = from_shares(shares, terms)
        seen = found.weights**2 / (shares @ weights + 1e-20)
        trust = np.r_[(seen / (seen + _PRIOR_EVENTS))[:-1], 0][:, None]
        clusters = Mixture(
            found.weights + 1e-6,
            start.means + trust * (found.means - start.means),
            start.covariances + trust[..., None] * (found.covariances - start.covariances),
        )
    return clusters


def _merged(clusters: Mixture) -> Mixture:
    return Mixture.joined(
        [merged(clusters.taking(list(range(len(clusters) - 1))), _SAME), clusters.taking([-1])]
    )


def _pruned(clusters: Mixture, terms: Array, weights: Array) -> Mixture:
    """Without the clusters whose events the others explain nearly as well."""
    shares = clusters.shares(terms)[0]
    kept = np.arange(len(clusters))
    while len(kept) > 2:
        gains = -np.log(np.maximum(1 - shares[:-1], 1e-7)) - shares[:-1]
        evidence = (gains @ weights) * (shares[:-1] @ weights) / (shares[:-1] @ weights**2 + 1e-20)
        if evidence.min() >= _LEAST_EVIDENCE:
            break
        kept, shares = (np.delete(each, evidence.argmin(), axis=0) for each in (kept, shares))
        shares /= shares.sum(axis=0)
    return clusters.taking(kept)


def _with_new_cluster(clusters: Mixture, terms: Array, weights: Array, model: LibraryMixture) -> Mixture:
    """One more, where events crowd most beyond what the mixture expects: the library may lack a phenotype."""
    size = clusters.means.shape[1]
    densities = clusters.shares(terms)[1]
    odd = np.argsort(densities - np.log(weights))[:800]
    typical = np.median(np.diagonal(model.components.mixture.covariances, axis1=1, axis2=2), axis=0)
    points = terms[1 : size + 1, odd].T / np.sqrt(typical, dtype=np.float32)
    lengths = (points**2).sum(axis=1)
    squares = lengths[:, None] + lengths - 2 * points @ points.T
    if len(odd) <= 2 * _NEIGHBOURS:
        return clusters
    nearest = np.argpartition(squares, _NEIGHBOURS, axis=1)[:, : _NEIGHBOURS + 1]
    reach = np.take_along_axis(squares, nearest[:, -1:], axis=1)[:, 0]
    excess = -size / 2 * np.log(np.maximum(reach, 1)) - (densities - np.log(weights))[odd][nearest].mean(
        axis=1
    )
    crowd = odd[nearest[excess.argmax()]]
    found = from_shares(weights[None, crowd], terms[:, crowd])
    return Mixture.joined(
        [Mixture(found.weights, found.means, (found.covariances + np.diag(typical)) / 2), clusters]
    )
