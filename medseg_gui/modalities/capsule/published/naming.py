"""Topics have no names. They are given to the organs in their order along the study, with no labels."""

from itertools import combinations_with_replacement

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.landmarks.cuts import ordered_entries, organs_from
from medseg_gui.modalities.capsule.landmarks.organs import OESOPHAGUS, ORGANS, SMALL_BOWEL, STOMACH

# The organs' shares as a Dirichlet distribution, fitted to 54 Galar studies (Le Floch et al. 2025).
_MEAN_SHARES, _CONCENTRATION = np.array([0.004, 0.075, 0.584, 0.337]), 4
_LONGEST_OESOPHAGUS = 0.1  # Of a study. The longest there was 0.07.
# Our choices, made on three Kvasir-Capsule studies.
_INDEPENDENT_VIEWS = 5  # What a study is worth against that distribution, as its frames repeat each other.
_LEAST_SHARE, _LEAST_LENGTH = 0.01, 0.02  # Added before a logarithm, so that nothing is ruled out.


def name_topics(shares: Array) -> Array:
    """(topics, 4): how far each topic belongs to each organ, from the (frames, topics) shares of a study.

    Every way to deal them out in order is decoded, and weighed by how well its organs explain the topics.
    """
    count, order = len(shares), np.argsort(np.arange(len(shares)) @ shares / shares.sum(0))
    namings, merits = [], []
    for organs in combinations_with_replacement(range(len(ORGANS)), len(order)):
        if not {STOMACH, SMALL_BOWEL} <= set(organs):
            continue
        naming = np.eye(len(ORGANS))[list(organs)][order.argsort()]
        grouped = shares @ naming
        scores = np.log((grouped + _LEAST_SHARE) / (grouped.mean(0) + _LEAST_SHARE))
        scores[:, ~naming.any(0)] = np.log(_LEAST_SHARE)
        bounds = (0, int(count * _LONGEST_OESOPHAGUS)), (0, count), (0, count)
        decoded = organs_from(ordered_entries(scores, bounds), count)
        lengths = np.bincount(decoded, minlength=len(ORGANS)) / count
        if OESOPHAGUS not in organs or lengths[OESOPHAGUS]:
            namings.append(naming)
            merits.append(
                _INDEPENDENT_VIEWS * scores[np.arange(count), decoded].mean()
                + (_CONCENTRATION * _MEAN_SHARES - 1) @ np.log(lengths + _LEAST_LENGTH)
            )
    return np.asarray(np.average(namings, 0, np.exp(np.subtract(merits, max(merits)))))
