"""Visual words by k-means, and bags of them."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress

_TRAINING_DESCRIPTORS = 30_000
_LEGS, _ROUNDS_PER_LEG = 3, 5  # Lloyd's rounds, in legs between which the job can be cancelled.


def learn_words(descriptors: Sequence[Array], words: int, progress: Progress) -> Array:
    """(words, values) centres, from each frame's descriptors. Fewer, if there are too few distinct ones."""
    from sklearn.cluster import KMeans  # Takes a second to import, and the default never needs it.

    random, each = np.random.default_rng(0), _TRAINING_DESCRIPTORS // len(descriptors) + 1
    points = np.concatenate([random.permutation(frame)[:each] for frame in descriptors])
    distinct = {point.tobytes(): point for point in random.permutation(points)}
    points, centres = points.astype(np.float32), np.array(list(distinct.values())[:words], np.float32)
    with threadpool_limits(1, "openmp"):  # More threads add up in an order that varies.
        for _ in progress.each(range(_LEGS), "Learning the vocabulary"):
            means = KMeans(len(centres), init=centres, max_iter=_ROUNDS_PER_LEG, tol=0)
            centres = means.fit(points).cluster_centers_
    return centres


def bag_of_words(descriptors: Array, centres: Array) -> Array:
    """How often each word occurs in one frame."""
    nearness = descriptors.astype(np.float32) @ centres.T - (centres**2).sum(1) / 2
    return np.bincount(nearness.argmax(1), minlength=len(centres))
