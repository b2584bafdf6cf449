"""The paper's Figure 4: Cepel against a Parzen window.

`python -m benchmarks.table_figure4 FILE.png` draws it.
"""

import sys
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from benchmarks.harness import application
from medseg_gui.core.figure import SERIES, Axis, Figure, Line
from medseg_gui.modalities.tables.example.synthetic import round_clusters
from medseg_gui.numerics.density.clusters import radial_clusters
from medseg_gui.widgets.plots.figure_painter import save_figure

DIMENSIONS = range(2, 13)


def _parzen(training, bandwidth):
    scale = np.log(len(training)) + training.shape[1] * np.log(bandwidth * np.sqrt(2 * np.pi))
    return lambda points: logsumexp(-cdist(points, training, "sqeuclidean") / (2 * bandwidth**2), 1) - scale


def _scores(dimensions, seed):
    """Log likelihoods of new points. The bandwidth and the threshold are set on hold-out data."""
    training, held_out, test = np.split(
        round_clusters(np.random.default_rng(seed), 1500, dimensions), [300, 600]
    )
    cepel = [radial_clusters(training, threshold).model.log for threshold in (0.0, 0.05, 0.2)]
    parzen = [_parzen(training, bandwidth) for bandwidth in np.geomspace(0.01, 0.3, 16)]
    return [max(models, key=lambda log: log(held_out).mean())(test).mean() for models in (cepel, parzen)]


def curves():
    return np.array([np.mean([_scores(d, seed) for seed in range(10)], axis=0) for d in DIMENSIONS]).T


def likelihoods():
    for dimensions, cepel, parzen in zip(DIMENSIONS, *curves(), strict=True):
        yield (
            f"Figure 4, {dimensions} dimensions",
            f"Cepel {cepel:.2f}, Parzen {parzen:.2f} nats over uniform",
        )


if __name__ == "__main__":
    application()
    lines = [
        Line(list(DIMENSIONS), curve / np.array(DIMENSIONS), colour, name, 2)
        for curve, colour, name in zip(curves(), SERIES, ("Cepel", "Parzen window"), strict=False)
    ]
    axes = Axis("Dimensions"), Axis("Likelihood over uniform", "nats a dimension")
    save_figure(
        Figure("Three simulated clusters in noise", *axes, lines), QSize(480, 280), None, Path(sys.argv[1])
    )
