"""The Images tab on Berkeley's photographs, on medical pictures with masks, and on generated lesions."""

import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import tifffile
from skimage import color, filters, graph, segmentation

from benchmarks import image_files, image_scorer, image_volumes
from benchmarks.harness import DATA, command, duration, seconds, window
from benchmarks.image_clicks import KINDS, boxed, cases, clicked, field_cases, next_click
from medseg_gui import image
from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.example import lesion
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.objects.edits import Click
from medseg_gui.modalities.images.objects.pipeline import ObjectEditor
from medseg_gui.modalities.images.pipeline import analyse
from medseg_gui.modalities.images.readers import load
from medseg_gui.modalities.images.settings import Annotations, Settings
from medseg_gui.modalities.images.stack import Stack
from medseg_gui.modalities.images.training.marked import berkeley_field
from medseg_gui.modalities.images.training.model_file import load_model
from medseg_gui.networks import sam
from medseg_gui.networks.catalogue import SAM
from tests import driving

IMAGES = DATA / "images"
MEDICAL = IMAGES / "medical"
PICKERS = ("regions", "network") if SAM.is_installed else ("regions",)


def speed(folder):
    photographs = sorted((IMAGES / "bsds" / "test").glob("*.jpg"))[:3]
    pictures = [load(path, Progress()).read(0).rgb for path in photographs] or [lesion(100, (321, 481))[0]]
    model = load_model(None).auto
    ours = np.mean([seconds(lambda rgb=rgb: model.segment(rgb, Progress())) for rgb in pictures])
    peer = np.mean([seconds(lambda rgb=rgb: _slic_and_merge(rgb), 1) for rgb in pictures])
    yield (
        "Merge tree, 481 × 321",
        f"{duration(ours)}: {peer / ours:.1f} times faster than SLIC with merging ({duration(peer)})",
    )
    if SAM.is_installed:
        yield from _network_speed()
    yield from image_files.ct_speed(folder)
    for name, size in (("481 × 321", (481, 321)), ("2 MP", (1732, 1155)), ("20 MP", (5477, 3652))):
        path = folder / f"{size[0]}.jpg"
        grain = np.random.default_rng(0).integers(0, 7, (*size[::-1], 1), np.uint8).repeat(3, axis=2)
        PIL.Image.fromarray(cv2.add(cv2.resize(pictures[0], size), grain)).save(path, quality=92)
        yield f"Command, {name}", command("image", path, "--out", folder / "out")
        if name == "481 × 321":
            yield (
                f"Command, {name}, as published",
                command("image", path, "--method", "published", "--out", folder),
            )
        with window("image") as shown:
            yield f"Drop, {name}", shown.time_drop(path)
            shown.until_shown(
                lambda: shown.tab.host.set_settings(replace(shown.tab.host.settings, picker="regions"))
            )
            yield from _controls(shown, name, size)
            if name == "481 × 321":
                shown.until_shown(
                    lambda: shown.tab.host.set_settings(replace(shown.tab.host.settings, method="published"))
                )
                yield from _controls(shown, f"{name}, as published", size)


def _controls(shown, name, size):
    shown.watch()
    viewer = shown.tab.workbench.view.viewer
    places = [
        driving.on_picture(viewer, *at * size) for at in np.random.default_rng(0).uniform(0.2, 0.8, (9, 2))
    ]
    times = []
    for at in places:
        started = time.perf_counter()
        driving.click(viewer.canvas.viewport(), at)
        driving.settle(viewer.window())
        viewer.repaint()
        times.append(time.perf_counter() - started)
    yield (
        f"Click to measured object, {name}",
        f"median {duration(np.median(times))}, worst {duration(max(times))}",
    )
    yield f"Detail slider, {name}", shown.time_setting("threshold", (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.4))
    yield f"Longest pause over both, {name}", duration(shown.longest_pause)


def _slic_and_merge(rgb):
    """As in scikit-image's gallery."""

    def weigh(regions, _, merged, other):
        return {
            "weight": np.linalg.norm(regions.nodes[merged]["mean color"] - regions.nodes[other]["mean color"])
        }

    def join(regions, source, target):
        node = regions.nodes[target]
        for key in ("total color", "pixel count"):
            node[key] += regions.nodes[source][key]
        node["mean color"] = node["total color"] / node["pixel count"]

    labels = segmentation.slic(rgb, compactness=30, n_segments=400, start_label=1)
    return graph.merge_hierarchical(labels, graph.rag_mean_color(rgb, labels), 35, False, True, join, weigh)


def accuracy(folder):
    yield from image_files.dicom_samples()
    yield from image_volumes.accuracy(folder, PICKERS)
    if IMAGES.is_dir():
        yield from click_accuracy()
        yield from count_accuracy()
        for method in ("auto", "published"):
            yield f"Boundary F, {method}", boundary_accuracy(method)


def boundary_accuracy(method):
    shipped = load_model(None).method(method).threshold
    totals = dict.fromkeys([shipped, *np.arange(0.3, 0.87, 0.04).round(2)], 0)
    for path in sorted((IMAGES / "bsds" / "test").glob("*.jpg")):
        tree = analyse(load(path, Progress()), Settings(method), Annotations(), Progress()).found.tree
        lines, people = tree.boundaries(tree.leaves), berkeley_field(path.with_suffix(".mat"), "Boundaries")
        for threshold in totals:
            totals[threshold] += image_scorer.counts(lines > 255 * (1 - threshold), people)
    scores = {threshold: image_scorer.f_measure(total) for threshold, total in totals.items()}
    best = max(scores, key=scores.get)
    text = "{:.3f} (precision {:.2f}, recall {:.2f}) at the best threshold, ".format(*scores[best])
    return f"{text}{best:g}; {scores[shipped][0]:.3f} at the shipped {shipped:g}"


def click_accuracy():
    for picker in PICKERS:
        for kind in (*KINDS, "he_fields"):
            things = field_cases(MEDICAL) if kind == "he_fields" else cases(MEDICAL, kind)
            scores = [[*clicked(*each, picker), boxed(*each, picker)] for each in things]
            medians = ", ".join(f"{each:.3f}" for each in np.median(scores, axis=0))
            yield (
                f"Dice at 1, 2, 3 clicks and a box, {picker}, {kind} ({len(scores)})",
                medians,
            )
    if SAM.is_installed:
        yield from plain_accuracy()


def plain_accuracy():
    for kind in KINDS:
        embedded, scores = cache(lambda stack: sam.embed(stack.read(0).rgb, sam.TRAINED_SIDE, Progress())), []
        for stack, truth in cases(MEDICAL, kind):
            prompt = sam.Prompt([next_click(np.zeros_like(truth), truth).point])
            found = sam.propose(embedded(stack), prompt, Progress())
            masks = (found.mask(index, truth.shape) for index in (0, 1 + found.quality[1:].argmax()))
            scores.append([dice(mask, truth) for mask in masks])
        text = "{:.3f} as one mask, {:.3f} as the best rated of three".format(*np.median(scores, axis=0))
        yield f"Median Dice at one click, the plain network at 1,024 px, {kind}", text


def count_accuracy():
    for path in sorted((MEDICAL / "he_fields").glob("*.jpg")):
        found = image.analyse(path, count=True).arrays
        truth = read_mask(path.with_name(f"{path.stem}_mask.png"), found["mask"].shape)[0]
        stain = filters.gaussian(color.rgb2hed(found["picture"])[..., 0], 1.5)
        peer = dice(stain > filters.threshold_otsu(stain), truth)
        yield (
            f"Dice of all nuclei, H&E {path.stem}",
            f"{dice(found['mask'], truth):.3f}; a threshold {peer:.3f}",
        )
    found, truth = (
        image.analyse(MEDICAL / "nuclei" / "dsb2018.tif", count=True),
        tifffile.imread(MEDICAL / "nuclei" / "dsb2018_mask.tif"),
    )
    text = f"{found.values['count']} of {len(np.unique(truth)) - 1}"
    text += f"; Dice {dice(found.arrays['mask'], truth > 0):.3f}"
    yield "Fluorescent nuclei counted", text


def _network_speed():
    """The merge tree is there, as it answers first. The network has seen nothing of the picture."""
    rgb, _ = lesion(5)
    sam.embed(rgb, sam.TRAINED_SIDE, Progress())
    plain = seconds(lambda: sam.embed(rgb, sam.TRAINED_SIDE, Progress()))
    for name, point, beside in (("large", (290, 235), (170, 225)), ("small", (75, 373), (90, 373))):
        first, later = [], []
        for _ in range(3):
            editor = ObjectEditor(Stack.of(Image(Path(), rgb, rgb)), Settings(), Look())
            editor.regions(0, Progress())
            started = time.perf_counter()
            outline = editor.edited(0, None, Click(point), Progress())
            first.append(time.perf_counter() - started)
            later.append(seconds(partial(editor.edited, 0, outline, Click(beside, False), Progress())))
        text = f"{duration(min(first))}, {min(first) / plain:.2f} of the plain encoder's {duration(plain)}"
        yield f"Network, a {name} object", f"first click {text}; a later one {duration(min(later))}"
