"""The pictures, plots and tables of one thermogram, for the screen and the report alike."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, cycle

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits, tint
from medseg_gui.core.figure import AUTOMATIC, SERIES, USER, Axis, Figure, Line, Picture, picture_figure
from medseg_gui.core.report import Table
from medseg_gui.modalities.thermal.measures.temperatures import profile
from medseg_gui.modalities.thermal.pipeline import Result
from medseg_gui.modalities.thermal.published import lbp, segmentation
from medseg_gui.modalities.thermal.settings import Segment
from medseg_gui.numerics.masks import fill_holes

ISOTHERM = "#3fe05a"
_TEMPERATURE = Axis("Temperature", "°C")


def scale_limits(result: Result) -> tuple[float, float]:
    settings, (low, high) = result.settings, result.temperatures.limits
    low = low if settings.scale_min is None else settings.scale_min
    high = high if settings.scale_max is None else settings.scale_max
    if high > low:
        return low, high
    return (high - 1, high) if settings.scale_min is None else (low, low + 1)


def thermogram_picture(result: Result) -> Picture:
    return Picture(result.celsius, None, result.settings.palette, scale_limits(result), _TEMPERATURE.title)


def isotherm(result: Result) -> Array | None:
    """RGBA."""
    centre, width = result.settings.isotherm, result.settings.isotherm_width
    return (
        None if centre is None else tint((abs(result.celsius - centre) <= width / 2, ISOTHERM), opacity=0.9)
    )


def with_isotherm(legend: str, result: Result) -> str:
    return legend if result.settings.isotherm is None else f"{legend} Green is the isotherm."


def asymmetry_picture(result: Result) -> Picture:
    reach = max(0.5, *map(abs, display_limits(result.asymmetry, 1)))
    return Picture(result.asymmetry, None, "diverging", (-reach, reach), "Above the mirrored place (°C)")


def segment_lines(segment: Segment) -> list[Line]:
    """With a dark edge, as orange alone is lost on warm skin."""
    x, y = np.array(segment).T
    return [Line(x, y, "#202020", width=3.5), Line(x, y, USER, width=1.5)]


def profile_figure(result: Result) -> Figure:
    line = Line(*profile(result.celsius, result.line), USER)
    return Figure(
        "Profile", Axis("Distance along the line", "px"), _TEMPERATURE, [line], columns=2, aspect=0.7
    )


def histogram_figure(result: Result) -> Figure:
    measures = [each for each in (result.body.measure, *result.regions) if len(each.values)]
    low = min((each.minimum for each in measures), default=0)
    high = max((each.maximum for each in measures), default=1)
    lines = []
    for each, colour in zip(measures, cycle(SERIES)):
        counts, edges = np.histogram(each.values, 48, (low - 0.05, high + 0.05))
        steps = np.r_[0, np.repeat(100 * counts / len(each.values), 2), 0]
        lines.append(Line(np.repeat(edges, 2), steps, colour, each.name))
    return Figure("Histogram", _TEMPERATURE, Axis("Pixels", "%"), lines, columns=2, aspect=0.7)


def regions_table(result: Result) -> Table:
    rows = [
        [each.name, each.minimum, each.mean, each.maximum, each.sd, len(each.values)]
        for each in (result.body.measure, *result.regions)
    ]
    return Table("Regions", ["Region", "Min °C", "Mean °C", "Max °C", "SD °C", "Pixels"], rows)


def differences_table(result: Result) -> Table:
    rows = [[a.name, b.name, a.mean - b.mean] for a, b in combinations(result.regions, 2)]
    return Table("Differences of means", ["Region", "Minus region", "Difference °C"], rows)


def stage_figures(result: Result) -> Iterator[Figure]:
    """The paper's steps. Its own threshold is shown even where the automatic method made the mask."""
    celsius, threshold = result.celsius, result.body.threshold
    if threshold is None and result.body.contrast is not None:
        threshold = segmentation.otsu(celsius)
    warm = result.temperatures.known if threshold is None else celsius > threshold
    body = result.body.mask if result.settings.method == "published" else fill_holes(warm)
    stage = result.settings.stage if result.settings.method == "published" else "binarised"
    classified = segmentation.stage_picture(celsius, body, stage)
    normalised = segmentation.min_max(celsius)
    pictures = {
        "1. Min-max": normalised,
        "2. Background removed" if threshold is None else f"2. Above {threshold:.2f} °C": normalised * warm,
        "3. Holes filled": normalised * body,
        "4. Sign of the derivative": segmentation.stage_picture(celsius, body, "binarised"),
        "5. Local binary patterns": lbp.BIN_OF_CODE[lbp.codes(classified)] / np.float32(lbp.BINS - 1),
    }
    for title, values in pictures.items():
        yield replace(picture_figure(title, Picture(values, limits=(0, 1)), columns=3, axes=False), aspect=1)
    features = Picture(np.sqrt(lbp.lbp_features(classified)).reshape(-1, lbp.BINS), colour_map="viridis")
    features = replace(features, limits=(0, 1), scale="√ share")
    x, y = Axis("Pattern", limits=(0, lbp.BINS)), Axis("Cell", limits=(0, len(lbp.CELLS)), inverted=True)
    yield Figure("6. The 756 features", x, y, [features], columns=3, aspect=1)


def region_lines(result: Result) -> list[Line]:
    """The measured regions, in the colours of the histogram."""
    drawn = [region for region in result.annotations.regions if region.role == "measure"]
    lines = []
    for region, each, colour in zip(drawn, result.regions, cycle((*SERIES[1:], AUTOMATIC)), strict=False):
        x, y = np.array([*region.points, region.points[0]]).T
        lines.append(Line(x, y, colour, each.name))
    return lines
