"""Gaussian mixtures on events held as (channels, events).

A Gaussian's log density is linear in an event's products of up to two channels, so one matrix product
scores every component, and another gathers what EM needs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medseg_gui.core.arrays import Array

_MIDDLE = 2.25  # Of the library's units. Centring there keeps float32 products exact enough.
_BLOCK = 4096
_FLOOR = 1e-4
"""Added to each variance, so that identical values cannot make a covariance singular."""
_NEGLIGIBLE = -60  # Clipping here keeps exponentials clear of denormal numbers, which are slow.


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Array
    means: Array
    """(components, channels)"""
    covariances: Array

    def __len__(self) -> int:
        return len(self.weights)

    @classmethod
    def joined(cls, parts: Sequence["Mixture"]) -> "Mixture":
        return cls(
            *(
                np.concatenate([getattr(p, name) for p in parts])
                for name in ("weights", "means", "covariances")
            )
        )

    def taking(self, components: Array | list[int]) -> "Mixture":
        return Mixture(self.weights[components], self.means[components], self.covariances[components])

    def on(self, channels: Sequence[int]) -> "Mixture":
        return Mixture(self.weights, self.means[:, channels], self.covariances[:, channels][:, :, channels])

    def weighted(self, weights: Array) -> "Mixture":
        return Mixture(weights, self.means, self.covariances)

    def widened(self, variance_factor: float) -> "Mixture":
        return Mixture(self.weights, self.means, variance_factor * self.covariances)

    def pooled(self) -> "Mixture":
        """One Gaussian with the same weight, mean and covariance."""
        shares = self.weights / self.weights.sum()
        offsets = self.means - shares @ self.means
        covariance = np.tensordot(shares, self.covariances, 1) + (offsets.T * shares) @ offsets
        return Mixture(self.weights.sum(keepdims=True), (shares @ self.means)[None], covariance[None])

    @cached_property
    def log_volumes(self) -> Array:
        return np.asarray(np.linalg.slogdet(self.covariances)[1] / 2)

    @cached_property
    def coefficients(self) -> Array:
        """(components, products): times `products`, the log of each weight times its density."""
        precisions, means = np.linalg.inv(self.covariances), self.means - _MIDDLE
        linear = np.einsum("kij,kj->ki", precisions, means)
        constant = (
            np.log(np.maximum(self.weights, 1e-30)) - self.log_volumes - (linear * means).sum(axis=1) / 2
        )
        first, second = np.triu_indices(means.shape[1])
        square = precisions[:, first, second] * np.where(first == second, -0.5, -1)
        constant -= means.shape[1] * np.log(2 * np.pi) / 2
        return np.asarray(np.c_[constant, linear, square], np.float32)

    def shares(self, terms: Array) -> tuple[Array, Array]:
        """From `products`: each component's share of each event, and each event's log density."""
        scores = self.coefficients @ terms
        highest = scores.max(axis=0)
        scores -= highest
        np.exp(np.maximum(scores, _NEGLIGIBLE, out=scores), out=scores)
        total = scores.sum(axis=0)
        scores /= total
        return scores, highest + np.log(total)

    def probability(self, events: Array, wanted: Array) -> Array:
        """That each event belongs to the wanted components."""
        chosen = wanted.astype(np.float32)
        return np.concatenate([chosen @ self.shares(terms)[0] for terms in in_blocks(events)])

    def draw(self, count: int, random: np.random.Generator) -> Array:
        numbers = random.multinomial(count, self.weights / self.weights.sum())
        parts = [
            self.means[k, :, None]
            + np.linalg.cholesky(self.covariances[k]) @ random.standard_normal((self.means.shape[1], n))
            for k, n in enumerate(numbers)
            if n
        ]
        return np.concatenate([np.zeros((self.means.shape[1], 0)), *parts], axis=1, dtype=np.float32)


def products(events: Array) -> Array:
    """Rows of one, of each channel, and of each pair's product."""
    size = len(events)
    terms = np.empty(((size + 1) * (size + 2) // 2, events.shape[1]), np.float32)
    terms[0] = 1
    centred, start = np.subtract(events, _MIDDLE, out=terms[1 : size + 1]), size + 1
    for row in range(size):
        np.multiply(centred[row], centred[row:], out=terms[start : (start := start + size - row)])
    return terms


def in_blocks(events: Array) -> Iterator[Array]:
    return (
        products(events[:, start : start + _BLOCK]) for start in range(0, max(events.shape[1], 1), _BLOCK)
    )


def from_shares(shares: Array, terms: Array) -> Mixture:
    """EM's maximisation. The weights are the sums of the shares."""
    sums = (shares @ terms.T).astype(float)
    size = round((np.sqrt(8 * len(terms) + 1) - 3) / 2)
    moments = sums / np.maximum(sums[:, :1], 1e-20)
    means, (first, second) = moments[:, 1 : size + 1], np.triu_indices(size)
    squares = np.empty((len(sums), size, size))
    squares[:, first, second] = squares[:, second, first] = moments[:, size + 1 :]
    covariances = squares - means[:, :, None] * means[:, None, :] + _FLOOR * np.eye(size)
    return Mixture(sums[:, 0], means + _MIDDLE, covariances)


def fit(events: Array, components: int, seed: int = 0, rounds: int = 60) -> Mixture:
    """EM from k-means++ centres, the best of three starts. Components that end up empty are dropped."""
    random, terms, tried = np.random.default_rng(seed), products(events), []
    whole = from_shares(terms[:1], terms).covariances
    spread = np.diag(np.diag(whole[0]))[None] / 4
    for _ in range(3):
        centres, nearest = [], np.full(events.shape[1], np.inf)
        for _ in range(components):
            odds = np.minimum(nearest, np.percentile(nearest, 99, method="lower").clip(max=1e6)) + 1e-9
            centres.append(events[:, random.choice(len(odds), p=odds / odds.sum())])
            nearest = np.minimum(nearest, ((events - centres[-1][:, None]) ** 2).sum(axis=0))
        mixture = Mixture(np.ones(components), np.array(centres, float), spread.repeat(components, axis=0))
        for _ in range(rounds):
            shares, densities = mixture.shares(terms)
            found = from_shares(shares, terms)
            found = found.taking(found.weights >= min(3, found.weights.max()))
            counts = found.weights[:, None, None]
            # One event's worth of the overall spread steadies a small component.
            mixture = Mixture(
                found.weights / found.weights.sum(),
                found.means,
                (counts * found.covariances + spread) / (counts + 1),
            )
        tried.append((float(densities.mean()), mixture))
    return max(tried, key=lambda each: each[0])[1]


def merged(mixture: Mixture, closest: float) -> Mixture:
    """With components pooled, pair by pair, until no two lie within this Bhattacharyya distance."""
    while (apart := _separations(mixture) + np.diag(np.full(len(mixture), np.inf))).min() <= closest:
        pair = [int(index) for index in np.unravel_index(apart.argmin(), apart.shape)]
        mixture = Mixture.joined(
            [mixture.taking(pair).pooled(), mixture.taking(np.delete(np.arange(len(mixture)), pair))]
        )
    return mixture


def _separations(mixture: Mixture) -> Array:
    pooled = (mixture.covariances[:, None] + mixture.covariances[None]) / 2
    offsets = mixture.means[:, None] - mixture.means[None]
    apart = (np.linalg.solve(pooled, offsets[..., None])[..., 0] * offsets).sum(axis=-1) / 8
    volumes = mixture.log_volumes
    return np.asarray(apart + np.linalg.slogdet(pooled)[1] / 2 - (volumes[:, None] + volumes[None]) / 2)
