"""Fits resources/click-weights.json, which ranks what a click may mean when there is no network.

It learns from the half of the medical pictures that the benchmark does not report on, and from drawn shapes.
"""

import json
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from scipy import optimize

from benchmarks.harness import DATA
from benchmarks.image_clicks import KINDS, cases, field_cases
from medseg_gui.core.folders import shipped
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.example import lesion
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.objects import patches
from medseg_gui.modalities.images.objects.candidates import WEIGHTS_FILE
from medseg_gui.modalities.images.objects.edits import deepest_point
from medseg_gui.modalities.images.objects.pipeline import ObjectEditor
from medseg_gui.modalities.images.settings import Settings
from medseg_gui.modalities.images.stack import Stack

_SHARPNESS = 10  # A candidate counts as right by this power of its Dice.
_PENALTY = 0.01  # On the squared weights of standardised features.
_DRAWN = 120


def _drawn(seed):
    """A lesion, a sore on a limb, or a box, a crescent, a cross or a long oval beside a disc."""
    random = np.random.default_rng(seed)
    if seed % 6 == 0:
        return lesion(seed, (225, 300))
    y, x = np.indices((256, 256)) - random.uniform(100, 156, (2, 1, 1))
    turn, size = random.uniform(0, np.pi), np.exp(random.uniform(np.log(15), np.log(80)))
    u, v = (x * np.cos(turn) + y * np.sin(turn)) / size, (y * np.cos(turn) - x * np.sin(turn)) / size
    thing = (
        np.hypot(x, y) < size / 3,
        np.maximum(abs(u), 1.6 * abs(v)) < 1,
        (np.hypot(u, v) < 1) & (np.hypot(u - 0.5, v) > 0.7),
        (np.maximum(abs(u), abs(v)) < 1) & (np.minimum(abs(u), abs(v)) < 0.3),
        np.hypot(u, random.uniform(1.5, 5) * v) < 1.2,
    )[seed % 6 - 1]
    beside = np.hypot((x - 8) / 70, (y - 18) / 110) < 1 if seed % 6 == 1 else np.hypot(x - 95, y + 80) < 25
    rgb = np.tile(random.uniform(60, 235, 3), (256, 256, 1))
    rgb[beside] = random.uniform(60, 200, 3)
    rgb[thing] += random.choice([-1, 1], 3) * random.uniform(12, 60, 3)
    return (rgb + random.normal(0, random.uniform(1, 8), rgb.shape)).clip(0, 255).astype(np.uint8), thing


def _pictures():
    """The kind, the picture and its things."""
    medical = DATA / "images" / "medical"
    every = {kind: cases(medical, kind, held_out=False) for kind in KINDS}
    every["fields"] = field_cases(medical, held_out=False)
    for kind, pairs in every.items():
        things = {}
        for stack, truth in pairs:
            things.setdefault(stack, []).append(truth)
        for stack, truths in things.items():
            rgb = stack.shown(0, Look()).rgb
            yield kind, rgb, truths
            yield kind, rgb[:, ::-1], [each[:, ::-1] for each in truths]
            small = cv2.resize(rgb, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
            yield kind, small[::-1], [patches.resized(each.copy(), small.shape[:2])[::-1] for each in truths]
    for seed in range(_DRAWN):
        rgb, thing = _drawn(seed)
        yield "sores" if seed % 6 == 1 else "drawn", rgb, [thing]


def clicks():
    """The kind, the candidates and each one's Dice, for a click at a thing's deepest point and beside."""
    random = np.random.default_rng(0)
    for kind, rgb, truths in _pictures():
        image = Image(Path(), *[np.ascontiguousarray(rgb)] * 2)
        picker = ObjectEditor(Stack.of(image), Settings(), Look()).regions(0, Progress())
        for truth in map(np.ascontiguousarray, truths):
            depth = cv2.distanceTransform(np.pad(truth, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
            beside = (
                random.choice(np.argwhere(depth >= depth.max() / (4 if kind == "sores" else 2)))[::-1] + 0.5
            )
            for point in (deepest_point(truth), tuple(beside)):
                found = picker.candidates(point)
                yield kind, found, _dice(found, patches.resized(truth, found.tree.leaves.shape))


def _dice(found, truth):
    regions = np.cumsum(np.bincount(found.level[found.tree.leaves[truth]], minlength=found.regions))
    outlines = [np.count_nonzero(found.rays.mask(each) & truth) for each in found.outlines]
    return (2 * np.r_[regions, outlines] / (found.areas + truth.sum())).clip(0, 1)


def fit(examples):
    """A softmax over each click's candidates. Every kind of picture weighs the same."""
    kinds, candidates, scores = zip(*examples, strict=True)
    tables = [found.features() for found in candidates]
    rows = np.vstack([np.column_stack(list(table.values())) for table in tables])
    scales = np.array([column[column != 0].std() or 1 for column in rows.T])
    rows, rightness = rows / scales, _SHARPNESS * np.log(np.concatenate(scores) + 1e-3)
    counts, sizes = Counter(kinds), [len(each) for each in scores]
    shares = np.array([1 / (counts[kind] * len(counts)) for kind in kinds])
    starts, click = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)

    def loss(weights):
        logits = rows @ weights
        totals, right = (np.logaddexp.reduceat(each, starts) for each in (logits, logits + rightness))
        pulls = np.exp(logits - totals[click]) - np.exp(logits + rightness - right[click])
        gradient = rows.T @ (pulls * shares[click]) + 2 * _PENALTY * weights
        return shares @ (totals - right) + _PENALTY * weights @ weights, gradient

    weights = optimize.minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    return dict(zip(tables[0], (weights / scales).round(3).tolist(), strict=True))


if __name__ == "__main__":
    (shipped("resources") / WEIGHTS_FILE).write_text(json.dumps(fit(clicks()), indent=1) + "\n")
