"""Training both methods on pictures whose segments people have marked."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images import published
from medseg_gui.modalities.images.automatic import constants, cues
from medseg_gui.modalities.images.automatic.boundary import Surroundings
from medseg_gui.modalities.images.automatic.network import Perceptron, fit_network
from medseg_gui.modalities.images.automatic.watershed_merging import (
    Automatic,
    mean_boundary,
    pair_features,
    seed_regions,
)
from medseg_gui.modalities.images.hierarchy.merge_tree import MergeTree, cracks
from medseg_gui.modalities.images.hierarchy.merging import Graph, merge
from medseg_gui.modalities.images.training.augmenting import augmented
from medseg_gui.modalities.images.training.marked import Marked

_PAPERS_PICTURES = 5  # The paper trains on five.


def train_automatic(pictures: Sequence[Marked], progress: Progress) -> Automatic:
    if not any(np.ptp(each.segments) and np.ptp(each.rgb) for each in pictures):
        raise UserError("These masks mark no boundary, so there is nothing to learn. Check them.")
    given, pictures = len(pictures), augmented(pictures)
    boundary = train_boundary(pictures, progress.part(0, 0.4))
    seeds = [
        seed_regions(each.rgb, boundary, Progress())
        for each in progress.part(0.4, 0.6).each(pictures, "Seeding")
    ]
    model = train_merging(pictures, seeds, boundary, progress.part(0.6, 0.9))
    trees = [merge(*each, model.separate, Progress()) for each in progress.part(0.9, 1).each(seeds[:given])]
    return replace(model, threshold=_threshold(trees, pictures[:given]))


def train_published(pictures: Sequence[Marked], progress: Progress) -> published.Published:
    """On five pictures, evenly spread, and the pairs met while they are merged by brightness."""
    chosen = [
        pictures[index]
        for index in np.unique(np.arange(_PAPERS_PICTURES) * len(pictures) // _PAPERS_PICTURES)
    ]
    samples = [
        sample_pairs(each, *published.single_pixels(each.rgb), _by_brightness, published.pair_features)
        for each in progress.each(chosen, "Training the published method")
    ]
    return published.fit_published(np.hstack(samples))


def train_boundary(pictures: Sequence[Marked], progress: Progress) -> Perceptron:
    random, samples = np.random.default_rng(0), []
    for picture in progress.part(0, 0.5).each(pictures, "Measuring boundaries"):
        share = np.mean([_near_boundary(segments) for segments in picture.segments], axis=0).ravel()
        weights = (
            constants.FAR_PIXEL_WEIGHT
            + cues.blur(share.reshape(picture.rgb.shape[:2]), constants.NEAR_SIGMA).ravel() ** 0.5
        )
        count = min(constants.TRAINING_PIXELS // len(pictures), constants.MOST_PIXELS_PER_PICTURE)
        chosen = random.choice(len(share), count, p=weights / weights.sum())
        features = Surroundings(cues.channels_of(picture.rgb)).features(chosen)
        samples.append(np.vstack([features, share[chosen]], dtype=np.float32))
    table = np.hstack(samples)
    return fit_network(table[:-1], table[-1], constants.BOUNDARY_UNITS, progress.part(0.5, 1))


def train_merging(
    pictures: Sequence[Marked], seeds: Sequence[tuple[Array, Graph]], boundary: Perceptron, progress: Progress
) -> Automatic:
    """First on the pairs that merging by the boundary map meets, then also on those that it meets itself."""
    samples: list[Array] = []
    separate: Callable[[Graph], Array] = mean_boundary
    for part in (progress.part(0, 0.5), progress.part(0.5, 1)):
        for picture, (leaves, graph) in zip(part.part(0, 0.8).each(pictures, "Merging"), seeds, strict=True):
            samples.append(sample_pairs(picture, leaves, graph, separate, pair_features))
        table = np.hstack(samples)
        model = Automatic(
            boundary, fit_network(table[:-1], table[-1], constants.MERGING_UNITS, part.part(0.8, 1)), 0.5
        )
        separate = model.separate
    return model


def sample_pairs(
    picture: Marked,
    leaves: Array,
    graph: Graph,
    separate: Callable[[Graph], Array],
    describe: Callable[[Graph], Array],
) -> Array:
    """Random pairs from every round of a merging, long borders more often.

    Each column has a pair's features, then the share of people in whose eyes its regions lie mostly in
    different segments.
    """
    random, samples = np.random.default_rng(0), []
    overlaps = []
    for segments in picture.segments:
        span = int(segments.max()) + 1
        keys, areas = np.unique(leaves.astype(np.int64) * span + segments, return_counts=True)
        overlaps.append((*np.divmod(keys, span), areas))

    def watch(graph: Graph, owner: Array) -> None:
        lengths = graph.border_sums[0].astype(float)
        chosen = random.choice(
            len(lengths), min(constants.PAIRS_PER_ROUND, len(lengths)), p=lengths / lengths.sum()
        )
        regions, pairs = np.unique(graph.pairs[:, chosen], return_inverse=True)
        place = np.full(graph.sums.shape[1], len(regions))
        place[regions] = np.arange(len(regions))
        apart = []
        for leaf, segment, area in overlaps:
            span = segment.max() + 1
            votes = np.bincount(place[owner[leaf]] * span + segment, area, (len(regions) + 1) * span)
            apart.append(np.not_equal(*votes.reshape(-1, span).argmax(axis=1)[pairs]))
        samples.append(np.vstack([describe(graph)[:, chosen], np.mean(apart, axis=0)], dtype=np.float32))

    merge(leaves, graph, separate, Progress(), watch)
    return np.hstack(samples) if samples else np.empty((len(describe(graph)) + 1, 0), np.float32)


def _threshold(trees: Sequence[MergeTree], pictures: Sequence[Marked]) -> float:
    """The one at which the trees draw a little more boundary than people do, which is where F peaks."""
    strengths = np.concatenate([tree.levels[tree.joined_by(*tree.pairs)] for tree in trees])
    lengths = np.concatenate([tree.lengths for tree in trees])
    marked = sum(np.mean([cracks(person).shape[1] for person in each.segments]) for each in pictures)
    share = min(1, constants.MORE_THAN_PEOPLE * marked / lengths.sum())
    return round(1 - float(np.quantile(strengths, 1 - share, weights=lengths, method="inverted_cdf")), 2)


def _by_brightness(graph: Graph) -> Array:
    """Small regions first, so that regions of every size are met."""
    brightness, *_, size = published.pair_features(graph)
    return np.asarray(brightness * (1 + np.log(size)) / 16)


def _near_boundary(segments: Array) -> Array:
    lines = np.zeros(segments.size, np.float32)
    lines[cracks(segments)] = 1
    return np.minimum(constants.MARK_GAIN * cues.blur(lines.reshape(segments.shape), 1), 1)
