"""What a click may mean: the nested regions under it and the outlines around it, each with its chance."""

from dataclasses import dataclass
from functools import cache, cached_property

import msgspec
import numpy as np
from scipy.special import softmax

from medseg_gui.core.arrays import Array
from medseg_gui.core.folders import shipped
from medseg_gui.core.regions import Point
from medseg_gui.modalities.images.hierarchy.merge_tree import MergeTree
from medseg_gui.modalities.images.objects import nested
from medseg_gui.modalities.images.objects.rays import Rays, find_outlines

WEIGHTS_FILE = "click-weights.json"
"""`python -m benchmarks.image_click_weights` fits them."""
_SPECK = 150  # Working pixels. Smaller things are seldom meant.
_FAINT = 0.02  # Of the best chance. Every size has an outline, and the wheel would stop at all of them.
_LIKELIEST = 8
_DISTINCT = 1.44  # The least ratio of areas for the wheel to stop at both.
_AGREED = 0.93  # From this Dice, a region stands in for an outline, as its border is the sharper.


@dataclass(frozen=True, eq=False)
class Candidates:
    """The regions come first, from the smallest."""

    tree: MergeTree
    level: Array
    """For each leaf, the first region that holds it."""
    region_features: dict[str, Array]
    rays: Rays
    outlines: Array
    outline_features: dict[str, Array]

    @classmethod
    def at(cls, point: Point, tree: MergeTree, sums: Array, lab: Array) -> "Candidates":
        rays = Rays(point, tree.leaves.shape)
        return cls(tree, *nested.described(tree, sums, point), rays, *find_outlines(rays, lab))

    @cached_property
    def regions(self) -> int:
        return int(self.level.max()) + 1

    @cached_property
    def areas(self) -> Array:
        return np.asarray(np.exp(np.r_[self.region_features["area"], self.outline_features["area"]]))

    @cached_property
    def overlaps(self) -> Array:
        """The Dice of every two."""
        levels, cells = self.level[self.rays.nearest(self.tree.leaves)], self.rays.cells_within(self.outlines)
        weighted, sizes = cells * self.rays.areas, self.areas[: self.regions]
        mixed = np.cumsum(
            [np.bincount(levels.ravel(), each.ravel(), self.regions) for each in weighted], axis=1
        )
        among = weighted.reshape(len(cells), -1) @ cells.reshape(len(cells), -1).T.astype(np.float32)
        shared = np.block([[np.minimum.outer(sizes, sizes), mixed.T], [mixed, among]])
        return np.asarray(2 * shared / np.add.outer(self.areas, self.areas)).clip(0, 1)

    def features(self) -> dict[str, Array]:
        """Each is zero for the candidates of the other kind."""
        count, others = self.regions, len(self.outlines)
        mixed, among = self.overlaps[count:, :count], self.overlaps[count:, count:]
        speck = np.log(_SPECK / self.areas).clip(0)
        # A click seldom lands by chance in a small, crisp thing.
        crisp = self.outline_features["evenness"] ** 2 * mixed.max(axis=1) ** 4
        holds = (crisp * (self.areas[count:] * nested.MUCH_SMALLER < self.areas[:, None])).max(axis=1) ** 2
        regions = self.region_features | {
            "speck": speck[:count],
            "holds an outline": holds[:count],
            "outlined too": mixed.max(axis=0) ** 4,
        }
        outlines = self.outline_features | {
            "bias": np.ones(others),
            "speck": speck[count:],
            "region too": mixed.max(axis=1) ** 4,
            "holds a region": self.region_features["holds a region"][mixed.argmax(axis=1)],
            "found twice": (among * (1 - np.eye(others))).max(axis=1) ** 4,
            "holds an outline": holds[count:],
        }
        found = {f"region: {name}": np.r_[values, np.zeros(others)] for name, values in regions.items()}
        return found | {
            f"outline: {name}": np.r_[np.zeros(count), values] for name, values in outlines.items()
        }

    def chances(self, allowed: Array | bool = True) -> Array:
        scores = np.sum([_weights()[name] * values for name, values in self.features().items()], axis=0)
        return np.asarray(softmax(np.where(allowed, scores, -np.inf)))

    def merits(self, allowed: Array | bool = True) -> Array:
        """Each one's expected overlap with what was meant. Squared, so that no compromise wins."""
        chances = self.chances(allowed)
        offered = allowed & ((chances > _FAINT * chances.max()) | (np.arange(len(chances)) < self.regions))
        return np.where(offered, self.overlaps**2 @ chances, -np.inf)

    def likeliest(self) -> list[tuple[Array, float]]:
        """Masks with their chances."""
        chances = self.chances()
        return [(self.mask(index), float(chances[index])) for index in np.argsort(-chances)[:_LIKELIEST]]

    def avoiding(self, point: Point) -> Array:
        """Which do not hold this point. The smallest region always counts."""
        column, row = int(point[0]), int(point[1])
        regions = np.arange(self.regions) < max(1, self.level[self.tree.leaves[row, column]])
        outlines = self.rays.ring_of(point) >= self.outlines[:, self.rays.ray_of(point)]
        return np.concatenate([regions, outlines])

    def mask(self, index: int) -> Array:
        if index >= self.regions and (overlaps := self.overlaps[index, : self.regions]).max() < _AGREED:
            return self.rays.mask(self.outlines[index - self.regions])
        level = index if index < self.regions else overlaps.argmax()
        return np.asarray((self.level <= level).take(self.tree.leaves))


def stepped(areas: Array, merits: Array, steps: int) -> int:
    """The best candidate, or the distinct one that is this many steps larger."""
    kept: list[int] = []
    sizes = np.log(areas.clip(1))
    for index in np.argsort(-merits)[: np.isfinite(merits).sum()].tolist():
        if all(abs(sizes[index] - sizes[other]) > np.log(_DISTINCT) for other in kept):
            kept.append(index)
    ladder = sorted(kept, key=lambda index: areas[index])
    return ladder[int(np.clip(ladder.index(kept[0]) + steps, 0, len(ladder) - 1))]


@cache
def _weights() -> dict[str, float]:
    return msgspec.json.decode((shipped("resources") / WEIGHTS_FILE).read_bytes(), type=dict[str, float])
