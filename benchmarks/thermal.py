"""The Thermal tab on generated infants, and on the public cameras' files and cohort of feet."""

import json
import statistics
import time
from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from skimage.feature import local_binary_pattern
from skimage.filters import threshold_otsu

from benchmarks import thermal_limbs
from benchmarks.harness import DATA, command, duration, seconds, window
from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Runner
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities.thermal import MODALITY
from medseg_gui.modalities.thermal.automatic.body import find_body
from medseg_gui.modalities.thermal.cohort.evaluation import gather
from medseg_gui.modalities.thermal.cohort.model_file import Experience, describe
from medseg_gui.modalities.thermal.cohort.performance import performance
from medseg_gui.modalities.thermal.cohort.validation import (
    Recipe,
    folds,
    held_out_scores,
    shuffled_aucs,
    train,
)
from medseg_gui.modalities.thermal.engine import COMBINER
from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.published import lbp, segmentation
from medseg_gui.modalities.thermal.report.content import write_temperatures
from medseg_gui.modalities.thermal.settings import CLASSIFIERS, Annotations, Settings
from medseg_gui.modalities.thermal.thermogram import Camera, temperatures_of
from medseg_gui.numerics.masks import fill_holes
from medseg_gui.numerics.validation import auc
from tests import driving

THERMAL = DATA / "thermal"
TABLE = THERMAL / "labels.csv"
SEEDS = range(100, 112)  # None was used while the method was developed.


def speed(folder):
    celsius = Infant(100, (480, 640)).celsius()
    ours, peer = seconds(lambda: _features(celsius), 25), seconds(lambda: _peer_features(celsius), 5)
    yield (
        "640 × 480, temperatures to 756 features",
        f"{duration(ours)}: {peer / ours:.0f} times faster than scikit-image ({duration(peer)})",
    )
    yield "640 × 480, the default mask", duration(seconds(lambda: find_body(celsius), 9))
    for name, shape in (("640 × 480", (480, 640)), ("ten times the pixels", (1518, 2024))):
        path = folder / f"{shape[0]}.tif"
        write_temperatures(Infant(101, shape).celsius(), path)
        yield f"Command, {name}", command("thermal", path, "--out", folder / "out")
        with window("thermal") as shown:
            yield f"Drop, {name}", shown.time_drop(path)
            yield f"Threshold to repainted mask, {name}", _slider(shown)
    yield from thermal_limbs.speed(folder)
    if not DATA.is_dir():
        return
    yield "Command, cohort of 224 files", command("thermal", "--cohort", TABLE, "--out", folder / "out")
    yield "Command, ten times the cohort", command("thermal", "--cohort", _tenfold(folder))
    yield "Command, as published with Table 2", command("thermal", "--cohort", TABLE, "--method", "published")
    with window("thermal") as shown:
        yield "Drop, cohort of 224 files", shown.time_drop(THERMAL)
        view, start = shown.tab.workbench.view, time.perf_counter()
        shown.watch()
        view.pages.setCurrentIndex(view.pages.count() - 1)
        driving.wait_until(lambda: view.cohort.evaluation)
        driving.settle(shown)
        yield (
            "Cohort page",
            f"{duration(time.perf_counter() - start)}, longest pause {duration(shown.longest_pause)}",
        )


def _slider(shown):
    """Until the picture has repainted by itself. Forcing the whole window to repaint would add to it."""
    analyser, canvas = shown.tab.analyser, shown.tab.workbench.view.viewer.canvas
    painted, times = [], []
    canvas.scene().sigPrepareForPaint.connect(lambda: painted.append(analyser.result))
    for threshold in np.arange(29, 35, 0.2).tolist():
        start = time.perf_counter()
        shown.tab.host.set_settings(replace(shown.tab.host.settings, threshold=threshold))
        driving.wait_until(lambda: analyser.result and painted and painted[-1] is analyser.result)
        times.append(time.perf_counter() - start)
        driving.settle(shown)
    return f"median {duration(statistics.median(times))}, worst {duration(max(times))}"


def _features(celsius):
    body = fill_holes(celsius > segmentation.otsu(celsius))
    return lbp.lbp_features(segmentation.stage_picture(celsius, body, "binarised"))


def _peer_features(celsius):
    scaled = (celsius - celsius.min()) / np.ptp(celsius)
    kept = scaled * binary_fill_holes(scaled > threshold_otsu(scaled))
    rising = (np.diff(kept, prepend=kept[:, :1]) > 0).astype(np.uint8)
    bins = lbp.BIN_OF_CODE[local_binary_pattern(rising, 8, 1, "ror").astype(np.uint8)]
    return [
        np.bincount(cell.ravel(), minlength=lbp.BINS) / cell.size
        for side in (1, 2, 4)
        for band in np.array_split(bins, side)
        for cell in np.array_split(band, side, 1)
    ]


def _tenfold(folder):
    rows = ["file,subject,label"]
    for line in TABLE.read_text().splitlines()[1:]:
        file, subject, label = line.split(",")
        for copy in range(10):
            (folder / f"{len(rows)}.csv").write_bytes((THERMAL / file).read_bytes())
            rows.append(f"{len(rows)}.csv,{subject}-{copy},{label}")
    (folder / "tenfold.csv").write_text("\n".join(rows))
    return folder / "tenfold.csv"


def accuracy(folder):
    yield from thermal_limbs.accuracy(folder)
    for background in (22, 26, 30, 32, 34):
        infants = [Infant(seed, background=background, cooling=2 + seed % 5) for seed in SEEDS]
        yield (
            f"Dice, simulated infants on {background} °C",
            _dices((each.celsius(), each.mask()) for each in infants),
        )
    if not DATA.is_dir():
        return
    feet = sorted((THERMAL / "plantar").iterdir())
    for background in (22, 26, 30):
        scenes = (_on_background(_celsius(path), background, seed) for seed, path in enumerate(feet))
        yield f"Dice, real feet on a simulated {background} °C", _dices(scenes)
    yield from _readers()
    yield from _cohort(folder)


def _dices(scenes):
    scores = [
        (
            dice(find_body(celsius), truth),
            dice(fill_holes(celsius > segmentation.otsu(celsius)), truth),
        )
        for celsius, truth in scenes
    ]
    ours, theirs = np.array(scores).T
    return f"{ours.mean():.3f} (worst {ours.min():.2f}); as published {theirs.mean():.3f}"


def _on_background(foot, background, seed):
    foot, random = np.pad(foot, 30, constant_values=np.nan), np.random.default_rng(seed)
    room = background + np.linspace(-0.5, 0.5, len(foot))[:, None]
    scene = cv2.GaussianBlur(np.where(np.isnan(foot), room, foot), (0, 0), 0.7)
    return (scene + random.normal(0, 0.1, foot.shape)).astype(np.float32), np.isfinite(foot)


def _celsius(path):
    return temperatures_of(MODALITY.load(path, Progress()), Camera(kelvin_per_count=0.04)).celsius


def _readers():
    errors = [
        abs(statistic(celsius) - expected[key])
        for name, expected in json.loads((THERMAL / "expected.json").read_text()).items()
        if "error" not in expected
        for celsius in [_celsius(THERMAL / name)]
        for key, statistic in (("min", np.nanmin), ("mean", np.nanmean), ("max", np.nanmax))
    ]
    yield f"Minimum, mean and maximum of {len(errors) // 3} files", f"within {max(errors):.4f} °C"
    ours, vendor = (
        _celsius(THERMAL / name) for name in ("flir/e40bx_reference.jpg", "csv/e40bx_reference_flirtools.csv")
    )
    yield "Every pixel against FLIR Tools", f"within {np.abs(ours - vendor).max():.4f} °C"


def _cohort(folder):
    command("thermal", "--cohort", TABLE, "--out", folder)
    result = json.loads((folder / "result.json").read_text())
    for name, each in (("default", result), ("age alone", result["covariates"][0])):
        yield f"AUC, {name}", "{:.3f} ({:.2f}–{:.2f})".format(each["auc"], *each["auc_interval"])
    yield "Balanced accuracy, default", f"{result['balanced_accuracy']:.3f}"
    yield "AUC, default from one foot", f"{result['single_thermogram_auc']:.3f}"
    settings = Settings(method="published", labels=TABLE)
    study = Study(settings, Annotations(), tuple(map(Source.at, sorted(MODALITY.expand(TABLE)))))
    cohort = gather(Runner(MODALITY, study).condense_all(COMBINER, Progress())[0], settings)
    default, classes = cohort.recipe(Settings()), (cohort.subjects, cohort.positive)
    areas = [
        auc(held_out_scores(default, cohort.features(default), *classes, Progress(), seed), cohort.positive)
        for seed in SEEDS
    ]
    yield "AUC, default, 12 other splits", f"mean {statistics.mean(areas):.3f}, lowest {min(areas):.3f}"
    pictures = [_celsius(source.path) for source in study.sources]
    altered = {
        name: replace(
            cohort, pictures=[describe(alter(each), np.isfinite(each), ["binarised"]) for each in pictures]
        )
        for name, alter in (("rounding", lambda each: each.round(1)), ("blur", _blurred))
    }
    for recipe in (
        default,
        replace(default, paired=False),
        *(Recipe("binarised", kind, True) for kind in CLASSIFIERS),
    ):
        achieved = performance(
            held_out_scores(recipe, cohort.features(recipe), *classes, Progress()), cohort.positive
        )
        shuffled = shuffled_aucs(recipe, cohort.features(recipe), *classes, 40, Progress()).mean()
        changed = ", ".join(
            f"{name} {_changed(recipe, cohort, other):.1%}" for name, other in altered.items()
        )
        yield recipe.title, f"AUC {achieved.auc}, shuffled {shuffled:.3f}; calls changed by {changed}"
    declined = sum(
        bool(Experience.of(np.array(cohort.pictures)[~held]).surprises(picture, False))
        for held in folds(*classes)
        for picture in np.array(cohort.pictures)[held]
    )
    yield "Held-out feet that the default model declines", f"{declined} of {len(pictures)}"


def _blurred(celsius):
    """A Gaussian of σ = 1 pixel within the foot."""
    known = np.isfinite(celsius)
    total, weight = (
        cv2.GaussianBlur(each, (0, 0), 1) for each in (np.nan_to_num(celsius), known.astype(np.float32))
    )
    return np.where(known, total / np.maximum(weight, 1e-6), np.float32(np.nan))


def _changed(recipe, cohort, altered):
    """The share of held-out calls, one for each picture or pair, that differ on the altered pictures."""
    before, after, changes = cohort.features(recipe), altered.features(recipe), []
    for held in folds(cohort.subjects, cohort.positive):
        classifier = train(recipe, before[~held], cohort.subjects[~held], cohort.positive)
        changes += list((classifier.scores(before[held]) > 0.5) != (classifier.scores(after[held]) > 0.5))
    return np.mean(changes)
