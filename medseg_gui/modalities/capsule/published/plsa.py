"""Probabilistic latent semantic analysis (Hofmann 2001), fitted by expectation-maximisation."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress

_STARTS, _ROUNDS, _TOLERANCE = 4, 300, 1e-6
_FOLD_IN_ROUNDS = 60
_TINY = 1e-12


def fit_topics(counts: Array, topics: int, progress: Progress) -> Array:
    """P(word | topic) as (topics, words), from (frames, words) counts: the likeliest of a few starts."""
    random, fits = np.random.default_rng(0), []
    for _ in progress.each(range(_STARTS), "Finding the topics"):
        shares = random.dirichlet(np.ones(topics), len(counts))
        words = random.dirichlet(np.ones(counts.shape[1]), topics)
        likelihood = -np.inf
        for _ in range(_ROUNDS):
            progress.check()
            # The E step's P(topic | frame, word) is folded into this ratio, and never stored.
            modelled = shares @ words + _TINY
            ratio = counts / modelled
            shares, words = _normalised(shares * (ratio @ words.T)), _normalised(words * (shares.T @ ratio))
            before, likelihood = likelihood, float((counts * np.log(modelled)).sum())
            if likelihood - before < _TOLERANCE * -likelihood:
                break
        fits.append((likelihood, words))
    return max(fits, key=lambda fit: fit[0])[1]


def topic_shares(counts: Array, words: Array) -> Array:
    """P(topic | frame) as (frames, topics), by the same steps with the topics held still."""
    shares = np.full((len(counts), len(words)), 1 / len(words))
    for _ in range(_FOLD_IN_ROUNDS):
        shares = _normalised(shares * ((counts / (shares @ words + _TINY)) @ words.T))
    return shares


def _normalised(rows: Array) -> Array:
    return np.asarray((rows + _TINY) / (rows + _TINY).sum(1, keepdims=True))
