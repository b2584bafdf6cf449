"""Berkeley's boundary F: thinned lines, matched one to one to each person's within 0.75 % of the diagonal."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree
from skimage.morphology import thin

TOLERANCE = 0.0075


def matched(ours, theirs, reach):
    """Which points of the first tree have a partner of their own in the second."""
    near = ours.sparse_distance_matrix(theirs, reach, output_type="ndarray")
    source, sink = ours.n + theirs.n, ours.n + theirs.n + 1
    starts = np.r_[np.full(ours.n, source), near["i"], ours.n + np.arange(theirs.n)].astype(np.int32)
    ends = np.r_[np.arange(ours.n), ours.n + near["j"], np.full(theirs.n, sink)].astype(np.int32)
    network = csr_array((np.ones(len(starts), np.int32), (starts, ends)), shape=(sink + 1, sink + 1))
    return maximum_flow(network, source, sink).flow[[source]].toarray()[0, : ours.n] > 0


def counts(lines, people):
    """Our pixels that match anyone's, all ours, people's pixels that are matched, and all theirs."""
    ours, reach = KDTree(np.argwhere(thin(lines))), TOLERANCE * np.hypot(*lines.shape)
    matches = np.array([matched(ours, KDTree(np.argwhere(person)), reach) for person in people])
    return np.array([matches.any(axis=0).sum(), ours.n, matches.sum(), sum(map(np.count_nonzero, people))])


def f_measure(total):
    """F, precision and recall from `counts` summed over the images."""
    precision, recall = total[0] / max(total[1], 1), total[2] / max(total[3], 1)
    return 2 * precision * recall / max(precision + recall, 1e-12), precision, recall
