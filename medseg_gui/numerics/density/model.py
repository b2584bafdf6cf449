"""A Cepel model: 1-d densities of projections, joined by product, mean, maximum or condition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.numerics.density.kernel import estimate

BINS = 128

Projection = Callable[[Array], tuple[Array, Array | float]]
"""Points as (n, d) to one value each, and the log of the Jacobian that carries its density back."""


@dataclass(frozen=True, eq=False)
class CepelModel:
    log: Callable[[Array], Array]
    """The log density at any points."""
    left_out: Array
    """The log density at each fitted point, from the others."""

    @property
    def likelihood(self) -> float:
        """The normalised leave-one-out likelihood, in nats for each point."""
        return float(self.left_out.mean())


def projected(points: Array, project: Projection, members: Array | None = None) -> CepelModel:
    """The density of one projection, fitted to all the points or to the Boolean `members`."""
    values, jacobian = project(points)
    density = estimate(values if members is None else values[members], bins=BINS)
    left_out = density.left_out
    if members is not None:
        left_out = density.log(values)
        left_out[members] = density.left_out

    def log(others: Array) -> Array:
        values, jacobian = project(others)
        return density.log(values) + jacobian

    return CepelModel(log, left_out + jacobian)


def axis(index: int) -> Projection:
    return lambda points: (points[:, index], 0.0)


def product(models: Sequence[CepelModel]) -> CepelModel:
    """For projections that are independent, and that together fix a point."""
    return _joined(models, lambda logs: logs.sum(axis=0))


def mean(models: Sequence[CepelModel], weights: Array | None = None) -> CepelModel:
    """A mixture."""
    shares = _log_shares(models, weights)
    return _joined(models, lambda logs: np.logaddexp.reduce(logs + shares, axis=0))


def maximum(models: Sequence[CepelModel], weights: Array | None = None) -> CepelModel:
    """Each point goes to its likeliest part. This integrates to 1 where no parts overlap, else to less."""
    shares = _log_shares(models, weights)
    return _joined(models, lambda logs: (logs + shares).max(axis=0))


def condition(
    points: Array, case_of: Callable[[Array], Array], fit: Callable[[Array], CepelModel]
) -> CepelModel:
    """A model of its own for the points of each case, which is a whole number."""
    cases, left_out = case_of(points), np.empty(len(points))
    models = {case: fit(points[cases == case]) for case in np.unique(cases).tolist()}
    for case, model in models.items():
        left_out[cases == case] = model.left_out

    def log(others: Array) -> Array:
        cases, logs = case_of(others), np.full(len(others), -np.inf)
        for case, model in models.items():
            logs[cases == case] = model.log(others[cases == case])
        return logs

    return CepelModel(log, left_out)


def _joined(models: Sequence[CepelModel], join: Callable[[Array], Array]) -> CepelModel:
    return CepelModel(
        lambda points: join(np.array([model.log(points) for model in models])),
        join(np.array([model.left_out for model in models])),
    )


def _log_shares(models: Sequence[CepelModel], weights: Array | None) -> Array:
    weights = np.ones(len(models)) if weights is None else weights
    return np.asarray(np.log(weights / weights.sum())[:, None])
