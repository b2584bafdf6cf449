"""The decompositions of two numbers, and the choice among them. Points are (n, 2), jittered and finite."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.numerics.density import clusters, constants
from medseg_gui.numerics.density.model import CepelModel, axis, mean, product, projected
from medseg_gui.numerics.density.robust import even_grid, fit_curve, quantiles, regress, standardiser, tamed


@dataclass(frozen=True, eq=False)
class Decomposition:
    name: str
    gain: float
    """Leave-one-out likelihood over that of independence, in nats a row, less the cost of its parameters."""
    model: CepelModel | None = None
    form: str = ""
    """Which of several kinds under one name."""
    swapped: bool = False
    """Whether it takes the second column as x. The model and the guides are in its own order."""
    logarithmic: tuple[bool, bool] = (False, False)
    guides: Sequence[Array] = ()
    """Its line, axes or ring, as (k, 2) paths. For groups, one centre each."""
    group_of: Callable[[Array], Array] | None = None


def gain(model: CepelModel, independent: CepelModel, parameters: float) -> float:
    """Lines and centres are fitted to all rows, so each parameter costs what leaving out would cost."""
    return model.likelihood - independent.likelihood - parameters / len(model.left_out)


def choose(candidates: Sequence[Decomposition], rows: int) -> Decomposition:
    """The likeliest, except that an earlier and so simpler one wins if it is as good but for chance."""
    best = max(candidate.gain for candidate in candidates)
    chance = constants.TIE_NATS + constants.TIE_SHARE * best + constants.TIE_NATS_IN_ALL / rows
    tolerance = max(0, min(constants.WIDEST_TIE_SHARE * best, chance))
    return next(candidate for candidate in candidates if candidate.gain >= best - tolerance)


def marginal(points: Array, index: int) -> CepelModel:
    """One column alone. It may use logarithms too, or a model that does would gain by that alone."""
    plain = projected(points, axis(index))
    if not 0 < constants.LOG_DENSITY_RATIO * points[:, index].min() < points[:, index].max():
        return plain
    logged = projected(points, lambda p: (np.log(p[:, index]), -np.log(p[:, index])))
    return max(plain, logged, key=lambda model: model.likelihood)


def two_numbers(points: Array, may_group: bool = True) -> list[Decomposition]:
    """Every decomposition that applies, the plainest account first."""
    first, second = marginal(points, 0), marginal(points, 1)
    independent = product([first, second])
    turned = CepelModel(lambda p: second.log(p[:, ::-1]), second.left_out)

    def both_ways(fit: Callable[..., Decomposition], *logs: bool) -> Iterator[Decomposition]:
        yield fit(points, first, independent, *logs)
        yield replace(fit(points[:, ::-1], turned, independent, *logs[::-1]), swapped=True)

    found = [Decomposition("independent", 0, independent)]
    if may_group and (grouped := groups(points, independent)):
        found.append(grouped)
    found += [*both_ways(linear), eigenvector(points, independent)]
    # Over a narrow range a logarithm is as good as straight.
    positive = (points.min(axis=0) > 0) & (points.max(axis=0) > constants.LOG_LINE_RATIO * points.min(axis=0))
    for log_x, log_y in ((True, True), (False, True), (True, False)):
        if positive[0] >= log_x and positive[1] >= log_y:
            found += both_ways(linear, log_x, log_y)
    return [*found, *both_ways(curved), radial(points, independent)]


def linear(
    points: Array, along: CepelModel, independent: CepelModel, log_x: bool = False, log_y: bool = False
) -> Decomposition:
    """p(x) p(y − ax − b), with x, y or both as logarithms."""

    def scaled(p: Array) -> tuple[Array, Array]:
        return np.log(p[:, 0]) if log_x else p[:, 0], np.log(p[:, 1]) if log_y else p[:, 1]

    line = fit_curve(*scaled(points))

    def residual(p: Array) -> tuple[Array, Array | float]:
        x, y = scaled(p)
        return y - line(x), -y if log_y else 0.0

    model = product([along, projected(points, residual)])
    x = even_grid(scaled(points)[0])
    guide = np.c_[np.exp(x) if log_x else x, np.exp(line(x).clip(-300, 300)) if log_y else line(x)]
    name = "logarithmic" if log_x or log_y else "linear"
    form = "power law" if log_x and log_y else "exponential" if log_y else ""
    return Decomposition(
        name, gain(model, independent, 1), model, form, logarithmic=(log_x, log_y), guides=[guide]
    )


def eigenvector(points: Array, independent: CepelModel) -> Decomposition:
    """The product of the densities along the two principal axes of the standardised points."""
    centre, spread = standardiser(points)
    variances, vectors = np.linalg.eigh(np.cov(((tamed(points) - centre) / spread).T))
    jacobian = -0.5 * float(np.log(spread).sum())  # Half for each of the two projections.

    def along(vector: Array) -> CepelModel:
        return projected(points, lambda p: ((p - centre) @ (vector / spread), jacobian))

    model = product([along(vector) for vector in vectors.T])
    reaches = 2.5 * np.sqrt(np.abs(variances)) * vectors
    guides = [centre + np.outer([-1, 1], reach * spread) for reach in reaches.T[::-1]]
    return Decomposition("eigenvector", gain(model, independent, 1), model, guides=guides)


def radial(points: Array, independent: CepelModel) -> Decomposition:
    """p(r) p(angle) / r, about the centre of the best ring or else the middle of the points."""
    centre, spread = standardiser(points)
    standard = (tamed(points) - centre) / spread
    fitted = regress(np.c_[2 * standard, np.ones(len(points))], (standard**2).sum(axis=1))[:2]
    inner, middle = quantiles(np.hypot(*(standard - fitted).T), (0.1, 0.5))
    is_ring = inner > constants.RING_HOLE * middle and np.hypot(*fitted) < middle
    origin = centre + fitted * spread if is_ring else centre

    def distance(p: Array) -> tuple[Array, Array]:
        radius = np.hypot(*((p - origin) / spread).T) + 1e-9
        return radius, -np.log(radius) - np.log(spread).sum()

    def angle(p: Array) -> tuple[Array, float]:
        return np.arctan2(*((p - origin) / spread).T), 0.0

    model = product([projected(points, distance), projected(points, angle)])
    turn = np.linspace(0, 2 * np.pi, 90)
    ring = origin + middle * spread * np.c_[np.cos(turn), np.sin(turn)]
    form, guides = ("ring", [ring]) if is_ring else ("", [])
    return Decomposition("radial", gain(model, independent, 3), model, form, guides=guides)


def curved(points: Array, along: CepelModel, independent: CepelModel) -> Decomposition:
    """p(x) p((y − f(x)) / s(x)) / s(x), for a spline f and a spread s that may vary."""
    x, y = points.T
    knots = int(np.clip(len(x) ** (1 / 3) - 1, *constants.KNOTS))
    curve = fit_curve(x, y, knots)
    order, parts = (
        np.argsort(x),
        int(np.clip(len(x) // constants.ROWS_FOR_A_SPREAD, 1, constants.MOST_SPREADS)),
    )
    misses = tamed(np.abs(y - curve(x))[order])
    places = [part[len(part) // 2] for part in np.array_split(x[order], parts)]
    spreads = [part.mean() + 1e-150 for part in np.array_split(misses, parts)]

    def residual(p: Array) -> tuple[Array, Array]:
        spread = np.interp(p[:, 0], places, spreads)
        return (p[:, 1] - curve(p[:, 0])) / spread, -np.log(spread)

    model = product([along, projected(points, residual)])
    grid = even_grid(x, 0.01)
    flat = np.ptp(curve(quantiles(x, np.linspace(0.1, 0.9, 9)))) < constants.FLAT_CURVE * misses.mean()
    form = "spread" if flat and max(spreads) > constants.VARYING_SPREAD * min(spreads) else ""
    guides = [np.c_[grid, curve(grid)]]
    return Decomposition("curved", gain(model, independent, 1.5 * knots + parts), model, form, guides=guides)


def groups(points: Array, independent: CepelModel | None = None) -> Decomposition | None:
    """Separate clusters in two or more columns, if there are any: the mean of one model for each.

    A cluster is round, as in the paper, or a product along the axes, whichever is likelier.
    """
    centre, spread = standardiser(points)
    standard = (tamed(points) - centre) / spread
    if all(len(clusters.modes(values)) < 2 for values in standard.T):
        return None
    centres = clusters.separate_groups(standard)
    if len(centres) < 2:
        return None
    columns, labels = range(points.shape[1]), clusters.nearest_centre(standard, centres)

    def part(members: Array) -> CepelModel:
        middle, size = standardiser(points[members])
        radius = clusters.radial(np.zeros(len(middle)))

        def project(p: Array) -> tuple[Array, Array]:
            values, jacobian = radius((p - middle) / size)
            return values, jacobian - np.log(size).sum()

        square = product([projected(points, axis(index), members) for index in columns])
        return max(projected(points, project, members), square, key=lambda m: m.left_out[members].mean())

    model = mean([part(labels == label) for label in range(len(centres))], np.bincount(labels))
    independent = independent or product([marginal(points, index) for index in columns])
    return Decomposition(
        "clusters",
        gain(model, independent, centres.size),
        model,
        guides=list((centre + centres * spread)[:, None]),
        group_of=lambda p: clusters.nearest_centre((p - centre) / spread, centres),
    )
