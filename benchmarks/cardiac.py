"""The Cardiac tab on drawn and simulated hearts, and on the real microbundle movie."""

import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import tifffile
from sklearn.svm import SVC

from benchmarks.harness import DATA, command, duration, seconds, window
from medseg_gui import cardiac
from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.example.synthetic import SimulatedHeart
from medseg_gui.modalities.cardiac.motion.pipeline import steady_of
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.pipeline import masks_of
from medseg_gui.modalities.cardiac.published.pipeline import traces_of
from medseg_gui.modalities.cardiac.readers import load
from medseg_gui.modalities.cardiac.settings import MaskSettings
from tests import driving, simulated_hearts
from tests.drawn_hearts import CASES, Heart

SEEDS = range(100, 106)  # None was used while the method was developed.
OPTIMAP = """
import sys, time, numpy, optimap
frames = numpy.load(sys.argv[1])
optimap.motion_compensate(frames[:8])  # Compiles it.
start = time.perf_counter()
steady = optimap.motion_compensate(frames, ref_frame=25)  # The last frames at rest.
seconds = time.perf_counter() - start
numpy.save(sys.argv[1], steady)
print(seconds)
"""


def speed(folder):
    heart = Heart(seed=100)
    small, moving, tenfold, large = (
        folder / f"{name}.tif" for name in ("small", "moving", "tenfold", "large")
    )
    frames = heart.movie()
    tifffile.imwrite(small, frames)
    tifffile.imwrite(moving, replace(heart, motion="beating").movie())
    tifffile.imwrite(tenfold, replace(heart, frames=10_240).movie())
    yield from _against_optimap(folder)
    yield from _map_sliders(folder)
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
        masking = seconds(
            lambda: masks_of(Movie(load(large, Progress()).channels[0]), MaskSettings(), (), Progress()), 1
        )
        yield f"Masks alone, 512 × 512 × 5,000, {motion}", duration(masking)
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
        shown.until_shown(lambda change={setting: value}: shown.tab.host.change_settings(change))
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
        traces_of(movie, True, Progress()).sampled,
        masks.segmenter.confident(0).ravel(),
    )
    start, agreements = time.perf_counter(), []
    for frame in range(0, masks.segmenter.distinct, 16):
        features = traces[frame : frame + 32].T
        theirs = SVC(kernel="linear").fit(features[labels != 0], labels[labels != 0]).predict(features)
        agreements.append(np.mean((theirs > 0) == masks.at(frame).ravel()))
    peer = (time.perf_counter() - start) * masks.segmenter.distinct / len(agreements)
    yield (
        "Every published mask at n = 32",
        f"{duration(ours)}: {peer / ours:.0f} times faster than SVC ({duration(peer)}, from one in 16)",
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
    for name in simulated_hearts.CASES:
        yield f"APD80 error, {name}", _simulated(name)
    if DATA.is_dir():
        folder = DATA / "cardiac"
        found = cardiac.analyse(
            folder / "microbundle_short_first44.zip", reference=folder / "microbundle_short_tissue_mask.txt"
        )
        yield "Dice, real microbundle", f"{found.values['agreement']['dice']:.3f}"


def _textures():
    """Patches of a pig's and a rabbit's heart, where the shared recordings are at hand."""
    if not DATA.is_dir():
        return [None]
    pig = tifffile.imread(DATA / "cardiac" / "kairosight_pig_Ca_frame.tif")[200:450, 160:410]
    return [pig, np.fromfile(DATA / "cardiac" / "rhrd0214-013.rsm", "<i2").reshape(100, 128)[15:80, 45:110]]


def _simulated(name):
    errors, everywhere, right = [], [], 0
    for seed in SEEDS[:4]:
        textures = _textures()
        heart = SimulatedHeart(seed, texture=textures[seed % len(textures)], **simulated_hearts.CASES[name])
        result, (durations, counts) = (
            cardiac.analyse(heart.movie(), fps=heart.fps),
            simulated_hearts.truth(heart),
        )
        error, inside = np.abs(result.arrays["duration"] - durations), simulated_hearts.interior(heart)
        errors += error[inside & simulated_hearts.away_from_block(counts)].tolist()
        everywhere += error[inside].tolist()
        right += len(result.values["beat_onsets"]) == np.nanmax(counts)
    text = f"{_spread(errors)}, {np.isnan(errors).mean():.1%} blank; beats right in {right} of 4"
    return text if len(errors) == len(everywhere) else f"{text}; with the line of block {_spread(everywhere)}"


def _spread(errors):
    return "median {:.1f} ms, 95th percentile {:.1f} ms".format(*np.nanpercentile(errors, [50, 95]))


def _against_optimap(folder):
    """Its OpenCV and Qt clash with ours, so it runs in the Python that OPTIMAP_PYTHON names."""
    heart = SimulatedHeart(100, texture=_textures()[0], contraction=3)
    frames, (durations, _) = heart.movie(), simulated_hearts.truth(heart)

    def errors(movie, **options):
        return _spread(
            np.abs(
                cardiac.analyse(movie, fps=1000, spatial_smoothing=1, **options).arrays["duration"]
                - durations
            )
        )

    ours = seconds(lambda: steady_of(Movie(frames), True, 1, Progress()))
    yield "Motion compensation, 3 px", f"{duration(ours)}; APD80 error {errors(frames)}"
    yield "The same movie, left as it is", f"APD80 error {errors(frames, motion='still')}"
    np.save(path := folder / "optimap.npy", frames)
    peer = subprocess.run(
        [os.environ.get("OPTIMAP_PYTHON", sys.executable), "-c", OPTIMAP, path], capture_output=True
    )
    if not peer.returncode:
        theirs, error = float(peer.stdout.split()[-1]), errors(np.load(path), motion="still")
        yield (
            "The same by optimap",
            f"{duration(theirs)}, {theirs / ours:.1f} times as long; APD80 error {error}",
        )


def _map_sliders(folder):
    tifffile.imwrite(folder / "maps.tif", SimulatedHeart(101).movie())
    sliders = {
        "level": (50, 70, 90),
        "spatial_smoothing": (1.0, 2.0, 3.0),
        "temporal_smoothing": (0.5, 2.0, 3.0),
        "drift": (1, 2, 4),
        "min_snr": (5.0, 10.0, 20.0),
        "velocity_smoothing": (2.0, 4.0, 6.0),
    }
    with window("cardiac") as shown:
        shown.time_drop(folder / "maps.tif")
        shown.tab.workbench.view.turn_to("maps")
        times = []
        shown.tab.analyser.result_changed.connect(
            lambda result, _: result.waves and (shown.repaint(), times.append(time.perf_counter()))
        )
        for name, values in sliders.items():
            waits = []
            for value in values:
                times[:] = [time.perf_counter()]
                shown.tab.host.change_settings({name: value})
                driving.settle(shown)
                waits.append((times[1] - times[0], times[-1] - times[0]))
            first, final = map(duration, np.median(waits, axis=0))
            yield f"Slider to repainted map, {name}", f"first {first}, in full {final}"
