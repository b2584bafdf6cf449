"""The paper's methods: k-means, SVM or logistic regression on a sliding window of each pixel's trace."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published import classifiers, kmeans, training
from medseg_gui.modalities.cardiac.segmenter import Segmenter
from medseg_gui.modalities.cardiac.settings import MaskSettings, Method

USUAL_WINDOW = 32
_MAX_VALUES = 2**25


@dataclass(frozen=True, eq=False)
class ScaledTraces:
    """Every pixel's range over time, and the scaled traces of the pixels on a grid."""

    low: Array
    scale: Array
    stride: int
    sampled: Array
    """(frames, sampled pixels)"""

    def scaled(self, movie: Movie, frames: slice) -> Array:
        if self.stride == 1:
            return self.sampled[frames]
        values = movie.read(frames)
        values -= self.low
        values *= self.scale
        return values.reshape(len(values), -1)


@dataclass(frozen=True, eq=False)
class WindowClusters:
    cloud: kmeans.Cloud
    tissue: Array


def scale_traces(movie: Movie, normalise: bool, progress: Progress) -> ScaledTraces:
    """Per-pixel min-max, or one range for all pixels, which keeps their raw intensities' proportions."""
    stride = training.stride_for(movie.pixels, min(2**14, _MAX_VALUES // len(movie) + 1))
    low, high = movie.read(0), movie.read(0)
    sampled = np.empty((len(movie), *low[::stride, ::stride].shape), np.float32)
    for chunk in progress.each(movie.chunks(), "Scaling each pixel"):
        values = movie.read(chunk)
        low, high = np.minimum(low, values.min(axis=0)), np.maximum(high, values.max(axis=0))
        sampled[chunk] = values[:, ::stride, ::stride]
    if not normalise:
        low[:], high[:] = low.min(), high.max()
    scale = np.divide(1, high - low, out=np.zeros_like(low), where=high > low)
    sampled -= low[::stride, ::stride]
    sampled *= scale[::stride, ::stride]
    return ScaledTraces(low, scale, stride, sampled.reshape(len(movie), -1))


def loss_of(method: Method) -> classifiers.Loss:
    return classifiers.LOGISTIC if method.endswith("logistic") else classifiers.HINGE


def pick_training(
    clusters: WindowClusters, stride: int, settings: MaskSettings, drawn: Array
) -> training.TrainingPixels:
    drawn = drawn[::stride, ::stride].ravel()
    if settings.method.startswith("drawn"):
        if not ((drawn > 0).any() and (drawn < 0).any()):
            raise UserError("This method learns from you. Draw one tissue label and one background label.")
        return training.TrainingPixels(drawn)
    return training.pick(clusters.cloud, clusters.tissue, settings, drawn, stride)


def segment(
    movie: Movie, traces: ScaledTraces, clusters: WindowClusters, settings: MaskSettings, drawn: Array
) -> Segmenter:
    window = min(settings.window or USUAL_WINDOW, len(movie))
    picked = pick_training(clusters, traces.stride, settings, drawn)
    used = np.flatnonzero(picked.labels)

    def scores(frames: range, progress: Progress) -> Iterator[Array]:
        span = traces.sampled[frames.start : frames.stop + window - 1]
        if settings.method == "kmeans":
            planes = _kmeans_planes(span, window, clusters.tissue)
        else:
            planes = classifiers.sliding_fits(
                span.take(used, axis=1), picked.labels[used], loss_of(settings.method), window
            )
        fitted = np.array([next(planes) for _ in replace(progress, on_update=None).each(frames)])
        for score in _apply(movie, traces, frames, fitted, progress):
            yield score.reshape(movie.shape)

    def confident(frame: int) -> Array:
        return training.unsample(picked.labels, movie.shape, traces.stride)

    return Segmenter(len(movie) - window + 1, scores, confident, window, picked.discounts)


def cluster(traces: ScaledTraces, significance: Array) -> WindowClusters:
    """Plain k-means on whole traces. The cluster with more signal is the tissue."""
    cloud = kmeans.principal_cloud(traces.sampled)
    members = kmeans.two_means(cloud)
    signal = np.log(significance[:: traces.stride, :: traces.stride].ravel().clip(min=1))
    return WindowClusters(cloud, members if (signal - signal.mean()) @ members >= 0 else ~members)


def _kmeans_planes(span: Array, window: int, tissue: Array) -> Iterator[Array]:
    """The plane half-way between the two centres of each window."""
    members = None
    for start in range(len(span) - window + 1):
        cloud = kmeans.Cloud(span[start : start + window])
        members = kmeans.two_means(cloud) if members is None else kmeans.iterate(cloud, members)
        first, second = cloud.centres(members if (tissue - tissue.mean()) @ members >= 0 else ~members)
        direction = 2 * (first - second) / max(((first - second) ** 2).sum(), 1e-12)
        yield np.append(direction, -direction @ (first + second) / 2)


def _apply(movie: Movie, traces: ScaledTraces, frames: range, planes: Array, progress: Progress) -> Array:
    """Every pixel's decision in every frame of a run, as one banded product."""
    window = planes.shape[1] - 1
    banded = np.zeros((len(frames), len(frames) + window - 1), np.float32)
    for row, plane in enumerate(planes):
        banded[row, row : row + window] = plane[:-1]
    scores = np.repeat(planes[:, -1:].astype(np.float32), movie.pixels, axis=1)
    for first in range(0, banded.shape[1], 128):
        progress.check()
        part = banded[:, first : first + 128]
        scores += part @ traces.scaled(
            movie, slice(frames.start + first, frames.start + first + part.shape[1])
        )
    return scores
