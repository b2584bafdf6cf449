"""The Images tab on Berkeley's photographs, on medical pictures with masks, and on generated lesions."""

from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import tifffile
from skimage import graph, segmentation

from benchmarks import image_scorer
from benchmarks.harness import DATA, command, duration, seconds, window
from benchmarks.image_clicks import clicked
from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.images.example import lesion
from medseg_gui.modalities.images.image import shrunk
from medseg_gui.modalities.images.pipeline import analyse
from medseg_gui.modalities.images.readers import load
from medseg_gui.modalities.images.settings import Annotations, Settings
from medseg_gui.modalities.images.training.marked import berkeley_field
from medseg_gui.modalities.images.training.model_file import load_model
from tests import driving

IMAGES = DATA / "images"


def speed(folder):
    photographs = sorted((IMAGES / "bsds" / "test").glob("*.jpg"))[:3]
    pictures = [load(path, Progress()).rgb for path in photographs] or [lesion(100, (321, 481))[0]]
    model = load_model(None).auto
    ours = np.mean([seconds(lambda rgb=rgb: model.segment(rgb, Progress())) for rgb in pictures])
    peer = np.mean([seconds(lambda rgb=rgb: _slic_and_merge(rgb), 1) for rgb in pictures])
    yield (
        "Merge tree, 481 × 321",
        f"{duration(ours)}: {peer / ours:.1f} times faster than SLIC with merging ({duration(peer)})",
    )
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
    times = [shown.until_shown(lambda at=at: driving.click(viewer.canvas.viewport(), at)) for at in places]
    yield (
        f"Click to repainted object, {name}",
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
    if IMAGES.is_dir():
        yield from click_accuracy()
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
    for name, cases in _medical_cases():
        scores = np.array([clicked(image, truth) for image, truth in cases])
        medians = ", ".join(f"{each:.3f}" for each in np.median(scores, axis=0))
        text = f"{medians}; worst after three {scores[:, -1].min():.2f}"
        text += f"; GrabCut {np.median([_grab_cut(image.rgb, truth) for image, truth in cases]):.3f}"
        yield f"Median Dice after one, two and three clicks, {name} ({len(cases)})", text


def _medical_cases():
    for name, suffix in (("dermoscopy", "jpg"), ("blood_cells", "bmp")):
        images = [load(path, Progress()) for path in sorted((IMAGES / "medical" / name).glob(f"*.{suffix}"))]
        yield (
            name,
            [
                (each, read_mask(each.path.with_name(f"{each.path.stem}_mask.png"), each.shape)[0])
                for each in images
            ],
        )
    field = load(IMAGES / "medical" / "nuclei" / "dsb2018.tif", Progress())
    labels = tifffile.imread(field.path.with_stem("dsb2018_mask"))
    yield "single nuclei", [(field, labels == number) for number in np.unique(labels)[1::4]]


def _grab_cut(rgb, truth):
    """Five iterations at our working size, from the true bounding box widened by a tenth on each side."""
    small = shrunk(rgb, Settings().megapixels * 1e6)
    size = small.shape[1::-1]
    box = np.reshape(cv2.boundingRect(cv2.resize(truth.astype(np.uint8), size)), (2, 2))
    start, stop = np.clip([box[0] - box[1] // 10, box[0] + box[1] * 11 // 10], 1, np.subtract(size, 1))
    cv2.setRNGSeed(0)
    classes = cv2.grabCut(small, None, (*start, *stop - start), None, None, 5, cv2.GC_INIT_WITH_RECT)[0]
    return dice(cv2.resize(classes & 1, truth.shape[::-1]) > 0, truth)
