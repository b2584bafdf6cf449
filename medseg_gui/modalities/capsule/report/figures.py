"""The study from end to end, as pictures and plots. Their axes count frames from 1."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AUTOMATIC, USER, Axis, Band, Boxes, Figure, Layer, Line, Picture, Points
from medseg_gui.modalities.capsule.landmarks.organs import ORGAN_TITLES
from medseg_gui.modalities.capsule.published.pipeline import Topics
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.result import Result

ORGAN_COLOURS = ("#7f8c99", "#cc79a7", "#009e73", "#7b68c8")
RED_MARK = "#d62728"


def pointer_lines(finding: CapsuleFinding | None) -> list[Line]:
    """Edged in black, as orange alone is lost on mucosa."""
    if finding is None or finding.pointer is None:
        return []
    x, y = finding.pointer.traced()
    return [Line(x, y, "#000000", width=4), Line(x, y, USER, width=2)]


def colour_strip(features: Array, columns: int = 1200) -> Array:
    """(1, columns or fewer, 3): the mean colour of each stretch of frames."""
    edges = np.unique(np.linspace(0, len(features), columns + 1).astype(int))
    sums = np.add.reduceat(features["colour"], edges[:-1], dtype=np.uint32)
    return np.ascontiguousarray(sums // np.diff(edges)[:, None], np.uint8)[None]


def study_figure(result: Result) -> Figure:
    count = len(result.features)
    edges = np.array([0, *result.entries, count]) + 0.5
    layers: list[Layer] = [Picture(colour_strip(result.features), (0.5, count + 0.5, 0, 1))]
    for title, colour, left, right in zip(ORGAN_TITLES, ORGAN_COLOURS, edges, edges[1:], strict=False):
        if right > left:
            layers.append(Boxes([left], [right], [1.05], [1.4], colour, title))
    for landmark in result.landmarks:
        if landmark.frame is not None:
            colour = USER if landmark.confirmed else AUTOMATIC
            layers.append(Line([landmark.frame + 1] * 2, [0, 1.4], colour, width=2))
    if len(result.red_marks):
        layers.append(
            Points(result.red_marks + 1, [-0.15] * len(result.red_marks), RED_MARK, "Unusually red")
        )
    caption = "Mean colour along the study. Orange landmarks are confirmed, and blue ones are not."
    x, y = Axis("Frame", limits=(0.5, count + 0.5)), Axis(limits=(-0.3, 1.45), ticks=())
    return Figure("The study", x, y, layers, caption, aspect=0.24)


def topics_figure(topics: Topics, count: int) -> Figure:
    edges = np.unique(np.linspace(0, count, 301).astype(int))
    shares = np.add.reduceat(topics.along(count), edges[:-1]) / np.diff(edges)[:, None]
    tops = 100 * np.pad(shares.cumsum(1), ((0, 0), (1, 0)))
    frames = (edges[:-1] + edges[1:] + 1) / 2
    bands = [
        Band(frames, tops[:, k], tops[:, k + 1], ORGAN_COLOURS[k], ORGAN_TITLES[k], 0.9) for k in range(4)
    ]
    x, y = Axis("Frame", limits=(0.5, count + 0.5)), Axis("Share", "%", (0, 100))
    return Figure("Topic shares", x, y, bands, aspect=0.3)
