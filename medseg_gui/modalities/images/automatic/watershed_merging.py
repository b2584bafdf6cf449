"""The default: a learned boundary map, its watershed, and a learned probability of merging."""

from dataclasses import dataclass

import numpy as np
from skimage.segmentation import watershed

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.automatic import constants, cues
from medseg_gui.modalities.images.automatic.boundary import boundary_map
from medseg_gui.modalities.images.automatic.network import Perceptron
from medseg_gui.modalities.images.hierarchy.merge_tree import MergeTree
from medseg_gui.modalities.images.hierarchy.merging import Graph, merge


@dataclass(frozen=True)
class Automatic:
    boundary: Perceptron
    merging: Perceptron
    threshold: float

    def segment(self, rgb: Array, progress: Progress) -> MergeTree:
        leaves, graph = seed_regions(rgb, self.boundary, progress.part(0, 0.6))
        return merge(leaves, graph, self.separate, progress.part(0.6, 1))

    def separate(self, graph: Graph) -> Array:
        return np.asarray((self.merging.probability(pair_features(graph)) + mean_boundary(graph)) / 2)


def mean_boundary(graph: Graph) -> Array:
    return np.asarray(graph.border_sums[1] / graph.border_sums[0])


def seed_regions(rgb: Array, boundary: Perceptron, progress: Progress) -> tuple[Array, Graph]:
    """The basins of the boundary map, with the sums that `pair_features` reads."""
    channels = cues.channels_of(rgb)
    edges = boundary_map(channels, boundary, progress)
    smooth = cues.blur(edges, constants.BASIN_SIGMA)
    leaves = np.maximum(watershed(smooth) - 1, 0).astype(np.int32)  # A flat map has no basin at all.
    rows, columns = np.indices(edges.shape, np.float32) / edges.size**0.5
    rim = np.ones_like(edges)
    rim[1:-1, 1:-1] = 0
    values = [*channels, edges, rim, rows, columns, rows**2 + columns**2, *channels[:3] ** 2]
    standing_out = edges / (cues.blur(edges, constants.SURROUND_SIGMA) + constants.SURROUND_FLOOR)
    slopes = [np.hypot(*cues.gradient(cues.blur(plane, 1))) for plane in channels[:3]]
    on_borders = [
        edges,
        edges**2,
        np.sqrt(edges),
        standing_out,
        slopes[0],
        slopes[1] + slopes[2],
        channels[0],
    ]
    return leaves, Graph.of(leaves, values, on_borders)


def pair_features(graph: Graph) -> Array:
    """(features, borders): the border itself, how its two regions differ, and what each is like."""
    area, length = graph.sums[0], graph.border_sums[0]
    means, border = graph.sums[1:] / area, graph.border_sums[1:] / length
    channels, (edges, rim, row, column, moment), squares = means[:16], means[16:21], means[21:]
    perimeter = graph.perimeters() + 1
    outline = np.bincount(graph.pairs.ravel(), np.tile(graph.border_sums[1], 2), len(area)) / perimeter
    spread = np.sqrt(np.abs(squares - channels[:3] ** 2) + constants.VARIANCE_FLOOR)
    extent = np.abs(moment - row**2 - column**2) * area.sum() / area
    traits = [
        np.log(area),
        np.log(perimeter**2 / area),
        np.log(extent + constants.EXTENT_FLOOR),
        rim * area / perimeter,
    ]
    traits += [edges, outline, spread[0], spread[1] + spread[2], channels[3]]
    described = np.vstack([channels, spread, traits], dtype=np.float32)
    pairs = graph.by_size()
    small, large = described[:, pairs[0]], described[:, pairs[1]]
    difference = small[:16] - large[:16]
    return np.vstack(
        [
            *border[:4],
            *np.sqrt(border[4:6]),
            border[6] - np.minimum(small[0], large[0]),
            border[6] - np.maximum(small[0], large[0]),
            np.log(length),
            *np.sqrt(length / perimeter[pairs]),
            *(cues.distance(difference[group]) for group in cues.GROUPS),
            *np.sqrt(np.abs(difference[1:4])),
            cues.distance(difference[:3] / (small[16:19] + large[16:19])),
            cues.distance(np.log(small[16:19] / large[16:19])),
            difference[0],
            np.full(len(length), min(np.log(area.sum() / len(area)), np.log(constants.LARGEST_MEAN_AREA))),
            small[19:],
            large[19:],
        ],
        dtype=np.float32,
    )
