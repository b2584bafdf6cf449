"""The cached steps of the paper's methods."""

from dataclasses import replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac.automatic.activity import usual_window
from medseg_gui.modalities.cardiac.automatic.pipeline import activity_of
from medseg_gui.modalities.cardiac.masks import drawn_labels
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published import mask_filter, sliding_window, training
from medseg_gui.modalities.cardiac.published.comparison import WINDOWS, MethodRow
from medseg_gui.modalities.cardiac.segmenter import Segmenter
from medseg_gui.modalities.cardiac.settings import MaskSettings, Method


@stage
def traces_of(movie: Movie, normalise: bool, progress: Progress) -> sliding_window.ScaledTraces:
    return sliding_window.scale_traces(movie, normalise, progress)


@stage
def clusters_of(movie: Movie, normalise: bool, progress: Progress) -> sliding_window.WindowClusters:
    significance = activity_of(movie, usual_window(movie), progress).significance
    return sliding_window.cluster(traces_of(movie, normalise, progress), significance)


def published_segmenter(movie: Movie, settings: MaskSettings, drawn: Array, progress: Progress) -> Segmenter:
    traces = traces_of(movie, settings.normalise, progress)
    return sliding_window.segment(
        movie, traces, clusters_of(movie, settings.normalise, progress), settings, drawn
    )


@stage
def compare_methods(
    movie: Movie, settings: MaskSettings, regions: tuple[Region, ...], progress: Progress
) -> list[MethodRow]:
    drawn = drawn_labels(regions, movie.shape)
    methods: list[Method] = ["kmeans", "published-logistic", "published"]
    if (drawn > 0).any() and (drawn < 0).any():
        methods += ["drawn-logistic", "drawn-svm"]
    windows = sorted({min(window, len(movie)) for window in WINDOWS})
    quiet, untouched = replace(progress, on_update=None), np.zeros(movie.shape, bool)
    traces, clusters = (
        traces_of(movie, settings.normalise, quiet),
        clusters_of(movie, settings.normalise, quiet),
    )
    rows = []
    for method in progress.each(methods, "Comparing methods"):
        row = MethodRow(method, windows, [], [])
        for window in windows:
            chosen = replace(settings, method=method, window=window)
            (score,) = published_segmenter(movie, chosen, drawn, quiet).scores(range(1), quiet)
            row.masks.append(mask_filter.finish(score, chosen, untouched, untouched))
            features = traces.sampled[:window]
            labels = sliding_window.pick_training(clusters, traces.stride, chosen, drawn).labels
            loss = sliding_window.loss_of(method)
            row.accuracies.append(
                None if method == "kmeans" else training.validation_accuracy(features, labels, loss)
            )
        rows.append(row)
    return rows
