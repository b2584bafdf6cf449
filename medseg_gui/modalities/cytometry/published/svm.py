"""The paper's support vector machine."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.mrd.library import Library
from medseg_gui.modalities.cytometry.published.training import Classifier, TrainingEvents, in_blocks

_EVENTS = 3_000  # For each class.


def trained(library: Library, progress: Progress) -> Classifier:
    """A radial kernel. Its margin becomes odds by Platt's scaling on every third event, which is held out."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC

    progress.update(0, "Training the SVM")
    training = TrainingEvents.drawn(library, _EVENTS)
    rows, labels = training.labelled
    held, gamma = np.arange(len(rows)) % 3 == 0, float(1 / (rows.shape[1] * rows.var()))
    machine = SVC(C=10, gamma=gamma).fit(rows[~held], labels[~held])
    vectors = machine.support_vectors_.astype(np.float32)

    def margins(block: Array) -> Array:
        return np.asarray(rbf_kernel(block, vectors, gamma) @ machine.dual_coef_.T + machine.intercept_)

    platt = LogisticRegression().fit(margins(rows[held]), labels[held])
    return in_blocks(lambda block: training.with_prior(platt.decision_function(margins(block))))
