"""Visual words by Lloyd's k-means, and bags of them."""

from collections.abc import Sequence

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress

_TRAINING_DESCRIPTORS = 30_000
_ROUNDS = 15


def learn_words(descriptors: Sequence[Array], words: int, progress: Progress) -> Array:
    """(words, values) centres, from each frame's descriptors."""
    random, each = np.random.default_rng(0), _TRAINING_DESCRIPTORS // len(descriptors) + 1
    points = np.concatenate([random.permutation(frame)[:each] for frame in descriptors]).astype(np.float32)
    centres = points[random.permutation(len(points))[:words]]
    for _ in progress.each(range(_ROUNDS), "Learning the vocabulary"):
        nearest = _nearest(points, centres)
        for word in np.unique(nearest):
            centres[word] = points[nearest == word].mean(0)
    return centres


def bag_of_words(descriptors: Array, centres: Array) -> Array:
    """How often each word occurs in one frame."""
    return np.bincount(_nearest(descriptors.astype(np.float32), centres), minlength=len(centres))


def _nearest(points: Array, centres: Array) -> Array:
    return np.asarray((points @ centres.T - (centres**2).sum(1) / 2).argmax(1))
