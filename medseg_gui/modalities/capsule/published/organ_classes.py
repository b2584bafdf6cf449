"""Feng et al. 2011: bags of SIFT words, classed by pLSA or by an SVM, on sampled frames."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.capsule.landmarks.cuts import Bounds, Cuts, candidates, ordered_entries
from medseg_gui.modalities.capsule.published import plsa, sift
from medseg_gui.modalities.capsule.published.vocabulary import bag_of_words, learn_words
from medseg_gui.modalities.capsule.readers.recording import Recording
from medseg_gui.modalities.capsule.settings import Settings

_REFINEMENT = 8  # Each round samples this many times more densely around each landmark.
_TRAINING_FRAMES = 200  # For each organ.

Classifier = Callable[[Array], Array]
"""From (frames, words) counts to (frames, 4) shares of the organs."""


@dataclass(frozen=True, eq=False)
class Topics:
    frames: Array
    """The frames that were described, ascending."""
    shares: Array
    """(frames, 4), in the order of the organs."""

    def along(self, count: int) -> Array:
        """Every frame's shares, which are those of the nearest described one."""
        return self.shares[np.searchsorted((self.frames[1:] + self.frames[:-1]) / 2, np.arange(count))]


def find_cuts(
    recording: Recording, settings: Settings, bounds: Bounds, labels: Mapping[int, int], progress: Progress
) -> tuple[Cuts, Topics]:
    """`labels` gives the organs of the frames that train an SVM."""
    count, model = len(recording), (settings.descriptor, settings.samples, settings.words)
    training = None if settings.method == "published" else _training_frames(labels)
    centres, frames, counts = _sampled_bags(recording, *model, progress.part(0, 0.75))

    def bags(wanted: Sequence[int]) -> Array:
        described = _described(recording, wanted, settings.descriptor, progress.part(0.9, 0.9))
        return np.array([bag_of_words(each, centres) for each in described])

    if training is None:
        classify = _by_topics(_ordered_topics(recording, *model, progress.part(0.75, 0.9)))
    else:
        classify = _by_svm(bags(training), [labels[frame] for frame in training], settings.method)
    topics, spacing = Topics(frames, classify(counts)), count / settings.samples
    while True:
        shares = topics.along(count)
        entries = ordered_entries(np.log(shares + 0.05), bounds)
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
def _descriptors(recording: Recording, frame: int, descriptor: str) -> Array:
    return sift.describe(recording.picture_or_black(frame), recording.field.mask, descriptor)


def _described(
    recording: Recording, frames: Sequence[int], descriptor: str, progress: Progress
) -> list[Array]:
    def describe(frame: int) -> Array:
        progress.check()
        return _descriptors(recording, frame, descriptor)

    with ThreadPoolExecutor(2) as pool:
        described = pool.map(describe, frames)
        return [next(described) for _ in progress.each(frames, "Describing frames by SIFT")]


@stage
def _sampled_bags(
    recording: Recording, descriptor: str, samples: int, words: int, progress: Progress
) -> tuple[Array, Array, Array]:
    """The vocabulary, the sampled frames that have keypoints, and their bags."""
    frames = np.unique(np.linspace(0, len(recording) - 1, samples).round().astype(int))
    described = _described(recording, frames.tolist(), descriptor, progress.part(0, 0.85))
    useful = [index for index, each in enumerate(described) if len(each)]
    if not useful:
        raise UserError("SIFT finds no keypoints in it. Use the Automatic method.", recording.path)
    centres = learn_words([described[index] for index in useful], words, progress.part(0.85, 1))
    return centres, frames[useful], np.array([bag_of_words(described[index], centres) for index in useful])


@stage
def _ordered_topics(
    recording: Recording, descriptor: str, samples: int, words: int, progress: Progress
) -> Array:
    """Topics have no names, so they are taken for the organs in the order of their mean place."""
    _, frames, counts = _sampled_bags(recording, descriptor, samples, words, progress)
    topics = plsa.fit_topics(counts, 4, progress)
    shares = plsa.topic_shares(counts, topics)
    return topics[np.argsort(frames @ shares / shares.sum(0))]


def _by_topics(topics: Array) -> Classifier:
    return lambda counts: plsa.topic_shares(counts, topics)


def _training_frames(labels: Mapping[int, int]) -> list[int]:
    by_organ = [sorted(frame for frame in labels if labels[frame] == organ) for organ in range(4)]
    if sum(map(bool, by_organ)) < 2:
        raise UserError(
            "The SVM needs frames from at least two organs. Label some, or give Training labels (--labels)."
        )
    return [frame for frames in by_organ for frame in frames[:: len(frames) // _TRAINING_FRAMES + 1]]


def _by_svm(training: Array, organs: list[int], method: str) -> Classifier:
    from sklearn.svm import SVC  # Takes a second to import, and the default never needs it.

    def unit(counts: Array) -> Array:
        return np.asarray(counts / np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1))

    machine = SVC(kernel=method.removeprefix("svm-"), C=10, class_weight="balanced").fit(
        unit(training), organs
    )
    return lambda counts: np.eye(4)[machine.predict(unit(counts))]
