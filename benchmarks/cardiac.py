"""The Cardiac tab on generated hearts, and on the real microbundle movie."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from sklearn.svm import SVC

from benchmarks.harness import DATA, command, duration, seconds, window
from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.masks import masks_of
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.pipeline import analyse
from medseg_gui.modalities.cardiac.published import sliding_window
from medseg_gui.modalities.cardiac.readers import load
from medseg_gui.modalities.cardiac.recording import Recording
from medseg_gui.modalities.cardiac.settings import Annotations, MaskSettings, Settings
from tests import driving
from tests.drawn_hearts import CASES, Heart

SEEDS = range(100, 106)  # None was used while the method was developed.


def speed(folder):
    heart = Heart(seed=100)
    small, moving, tenfold, large = (
        folder / f"{name}.tif" for name in ("small", "moving", "tenfold", "large")
    )
    frames = heart.movie()
    tifffile.imwrite(small, frames)
    tifffile.imwrite(moving, replace(heart, motion="beating").movie())
    tifffile.imwrite(tenfold, replace(heart, frames=10_240).movie())
    yield from _against_svc(frames)
    yield "Command, 100 × 100 × 1,024", command("cardiac", small, "--out", folder / "out")
    yield "Command, ten times the frames", command("cardiac", tenfold, "--out", folder / "out")
    for name, path, method in (
        ("still", small, "auto"),
        ("moving", moving, "auto"),
        ("as published", small, "published"),
    ):
        with window("cardiac") as shown:
            yield from _in_window(shown, name, path, method)
    for motion in ("still", "beating"):
        cycle = replace(
            heart, shape=(512, 512), frames=500, period=125, duration=60, bits=16, motion=motion
        ).movie()
        pages = (cycle[frame % 500] for frame in range(5000))
        tifffile.imwrite(large, pages, shape=(5000, 512, 512), dtype="uint16", bigtiff=True)
        for method in ("auto", "published") if motion == "still" else ("auto",):
            run = command("cardiac", large, "--method", method, "--out", folder / "out")
            size = f"{run.peak_bytes / large.stat().st_size:.2f} times the file"
            yield f"Command, 512 × 512 × 5,000, {motion}, {method}", f"{run}: {size}"
        with window("cardiac") as shown:
            yield f"Drop, 512 × 512 × 5,000, {motion}", shown.time_drop(large)


def _in_window(shown, name, path, method):
    dropped = shown.time_drop(path)
    if method == "auto":
        yield f"Drop, {name}", dropped
    else:
        shown.until_shown(
            lambda: shown.tab.host.set_settings(replace(shown.tab.host.settings, method=method))
        )
    sliders = {
        "discount": (0.8, 0.6, 0.95),
        "window": (16, 4, 24),
        "filter_threshold": (1, 4, 2),
        "bias": (0.2, -0.3, 0),
    }
    times = [
        shown.until_shown(lambda change={setting: value}: shown.tab.host.set_settings(change))
        for setting, values in sliders.items()
        for value in values
    ]
    yield (
        f"Four sliders to repainted mask, {name}",
        f"median {duration(np.median(times))}, worst {duration(max(times))}",
    )
    timeline, seen = shown.tab.workbench.view.timeline, []
    timeline.moved.connect(seen.append)
    timeline.speed.setCurrentIndex(timeline.speed.findData(240))
    timeline.play.setChecked(True)
    end = time.perf_counter() + 2
    driving.wait_until(lambda: time.perf_counter() > end)
    yield f"Playback asked for 240 frames/s, {name}", f"{len(seen) / 2:.0f} shown each second"


def _against_svc(frames):
    settings = MaskSettings(method="published", filter_threshold=0)
    ours = seconds(lambda: masks_of(Movie(frames), settings, (), Progress()))
    movie = Movie(frames)
    masks = masks_of(movie, settings, (), Progress())
    traces, labels = (
        sliding_window.traces_of(movie, True, Progress()).sampled,
        masks.segmenter.confident(0).ravel(),
    )
    start, agreements = time.perf_counter(), []
    for frame in range(masks.segmenter.distinct):
        features = traces[frame : frame + 32].T
        theirs = SVC(kernel="linear").fit(features[labels != 0], labels[labels != 0]).predict(features)
        agreements.append(np.mean((theirs > 0) == masks.at(frame).ravel()))
    peer = time.perf_counter() - start
    yield (
        "Every published mask at n = 32",
        f"{duration(ours)}: {peer / ours:.0f} times faster than SVC ({duration(peer)})",
    )
    yield "Pixels on which SVC agrees", f"mean {np.mean(agreements):.2%}, worst frame {min(agreements):.2%}"


def accuracy(folder):
    for name, case in CASES.items():
        scores = {"auto": [], "published": []}
        for seed in SEEDS:
            shape = ((100, 100), (80, 120), (128, 96))[seed % 3]
            heart = replace(case, seed=seed, bits=(8, 12, 16)[seed // 2 % 3], shape=shape, frames=512)
            movie = Movie(heart.movie())
            truth = [heart.mask(frame) for frame in range(heart.frames)]
            for method, dices in scores.items():
                masks = masks_of(movie, MaskSettings(method=method), (), Progress())
                dices += [dice(masks.at(frame), true) for frame, true in enumerate(truth)]
        default = f"{np.mean(scores['auto']):.3f} (5th percentile {np.percentile(scores['auto'], 5):.3f})"
        yield f"Dice, {name}", f"{default}; as published {np.mean(scores['published']):.3f}"
    for name in ("paced", "bleaching", "noisy"):
        errors = np.concatenate([_map_errors(replace(CASES[name], seed=seed)) for seed in SEEDS], axis=1)
        for what, (mean, high) in zip(
            ("Activation", "APD80"),
            zip(errors.mean(1), np.percentile(errors, 95, 1), strict=True),
            strict=True,
        ):
            yield f"{what} error, {name}", f"mean {mean:.2f} frames, 95th percentile {high:.2f}"
    if DATA.is_dir():
        movie = load(DATA / "cardiac" / "microbundle_short_first44.zip", Progress())
        settings = Settings(reference=DATA / "cardiac" / "microbundle_short_tissue_mask.txt")
        yield (
            "Dice, real microbundle",
            f"{analyse(movie, settings, Annotations(), Progress()).reference.agreement.dice:.3f}",
        )


def _map_errors(heart):
    maps = analyse(Recording(Path(), [heart.movie()]), Settings(), Annotations(), Progress()).maps
    true = heart.activation() - heart.activation()[heart.mask()].min()
    inside = heart.mask() & np.isfinite(maps.duration)
    return np.abs([(maps.activation - true)[inside], (maps.duration - heart.apd80())[inside]])
