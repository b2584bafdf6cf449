"""Feng et al. 2011: bags of SIFT words, classed by pLSA or by an SVM, on sampled frames."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.capsule.landmarks.cuts import Bounds, Cuts, candidates, nearest_of, ordered_entries
from medseg_gui.modalities.capsule.published import naming, plsa, sift, svm
from medseg_gui.modalities.capsule.published.vocabulary import bag_of_words, learn_words
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.settings import Descriptor, Settings

_REFINEMENT = 8  # Each round samples this many times more densely around each landmark.
_SHARE_FLOOR = 0.05  # Added to each share, so that no single frame can rule an organ out.

_ToShares = Callable[[Array], Array]
"""From (frames, words) counts to (frames, 4) shares of the organs."""


@dataclass(frozen=True, eq=False)
class Topics:
    frames: Array
    """The frames that were described, ascending."""
    shares: Array
    """(frames, 4), in the order of the organs."""

    def along(self, count: int) -> Array:
        """Every frame's shares, which are those of the nearest described one."""
        return self.shares[nearest_of(self.frames, count)]


def published_cuts(
    footage: Footage, settings: Settings, bounds: Bounds, labels: Mapping[int, int], progress: Progress
) -> tuple[Cuts, Topics]:
    """`labels` gives the organs of the frames that train an SVM."""
    count, model = len(footage), (settings.descriptor, settings.samples, settings.words)
    training = None if settings.method == "published" else svm.training_frames(labels)
    centres, frames, counts = _sampled_bags(footage, *model, progress.part(0, 0.75))

    def bags(wanted: Sequence[int]) -> Array:
        described = _described(footage, wanted, settings.descriptor, progress.part(0.9, 0.9))
        return np.array([bag_of_words(each, centres) for each in described])

    if training is None:
        classify = _by_topics(*_named_topics(footage, *model, settings.topics, progress.part(0.75, 0.9)))
    else:
        organs = [labels[frame] for frame in training]
        classify = svm.train(bags(training), organs, "linear" if settings.method == "svm-linear" else "rbf")
    topics, spacing = Topics(frames, classify(counts)), count / settings.samples
    while True:
        shares = topics.along(count)
        entries = ordered_entries(np.log(shares + _SHARE_FLOOR), bounds)
        if spacing <= 1:
            break
        free = [entry for entry, (low, high) in zip(entries, bounds, strict=True) if low < high]
        near = np.add.outer(free, np.linspace(-2 * spacing, 2 * spacing, 4 * _REFINEMENT + 1)).astype(int)
        if len(more := np.setdiff1d(near[(near >= 0) & (near < count)], topics.frames)):
            merged = np.concatenate([topics.frames, more])
            order = merged.argsort()
            topics = Topics(merged[order], np.vstack([topics.shares, classify(bags(more.tolist()))])[order])
        spacing /= _REFINEMENT
    past = 1 - 2 * shares.cumsum(1)
    return Cuts(entries, tuple(candidates(past[:, k], entries[k], *bounds[k]) for k in range(3))), topics


@stage
def _descriptors(footage: Footage, frame: int, descriptor: Descriptor) -> Array:
    return sift.describe(footage.picture_or_black(frame), footage.field.mask, descriptor)


def _described(
    footage: Footage, frames: Sequence[int], descriptor: Descriptor, progress: Progress
) -> list[Array]:
    def describe(frame: int) -> Array:
        progress.check()
        return _descriptors(footage, frame, descriptor)

    with ThreadPoolExecutor(2) as pool:
        described = pool.map(describe, frames)
        return [next(described) for _ in progress.each(frames, "Describing frames by SIFT")]


@stage
def _sampled_bags(
    footage: Footage, descriptor: Descriptor, samples: int, words: int, progress: Progress
) -> tuple[Array, Array, Array]:
    """The vocabulary, the sampled frames that have keypoints, and their bags."""
    frames = np.unique(np.linspace(0, len(footage) - 1, samples).round().astype(int))
    described = _described(footage, frames.tolist(), descriptor, progress.part(0, 0.85))
    useful = [index for index, each in enumerate(described) if len(each)]
    if not useful:
        raise UserError("SIFT finds no keypoints in it. Set “Method” to Automatic.", footage.path)
    centres = learn_words([described[index] for index in useful], words, progress.part(0.85, 1))
    return centres, frames[useful], np.array([bag_of_words(described[index], centres) for index in useful])


@stage
def _named_topics(
    footage: Footage, descriptor: Descriptor, samples: int, words: int, topics: int, progress: Progress
) -> tuple[Array, Array]:
    """Each topic's words, and how far it belongs to each organ."""
    counts = _sampled_bags(footage, descriptor, samples, words, progress)[2]
    fitted = plsa.fit_topics(counts, topics, progress)
    return fitted, naming.name_topics(plsa.topic_shares(counts, fitted))


def _by_topics(topics: Array, organs: Array) -> _ToShares:
    return lambda counts: plsa.topic_shares(counts, topics) @ organs
