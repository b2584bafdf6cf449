"""The pictures, plots and tables of one thermogram, for the screen and the report alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, cycle

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import AUTOMATIC, USER, Axis, Figure, Line, Picture, picture_figure
from medseg_gui.core.regions import Region
from medseg_gui.core.report import Table
from medseg_gui.modalities.thermal.measures.temperatures import Measure, profile
from medseg_gui.modalities.thermal.published import lbp, segmentation
from medseg_gui.modalities.thermal.result import Result
from medseg_gui.modalities.thermal.settings import REGION_COLOURS, Segment, Settings
from medseg_gui.modalities.thermal.thermogram import Thermogram
from medseg_gui.numerics.masks import fill_holes

ISOTHERM, _HOTTEST, _COLDEST = "#3fe05a", "#e0202a", "#8fe3ff"
LEGEND = "Blue is the body mask; ▲ is hottest, ▼ coldest."
_TEMPERATURE = Axis("Temperature", "°C")


def scale_limits(result: Result) -> tuple[float, float]:
    settings, (low, high) = result.settings, result.temperatures.limits
    if result.playback:
        low, high = result.playback.track.limits
    low = low if settings.scale_min is None else settings.scale_min
    high = high if settings.scale_max is None else settings.scale_max
    if high > low:
        return low, high
    return (high - 1, high) if settings.scale_min is None else (low, low + 1)


def thermogram_picture(result: Result) -> Picture:
    return Picture(result.celsius, None, result.settings.palette, scale_limits(result), _TEMPERATURE.title)


def photo_picture(thermogram: Thermogram) -> Picture | None:
    encoded = np.frombuffer(thermogram.photo, np.uint8)
    if not len(encoded) or (decoded := cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)) is None:
        return None
    is_ycbcr = thermogram.photo.startswith(b"\x89PNG")  # Older cameras put that in a PNG file's channels.
    return Picture(
        cv2.cvtColor(decoded[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB) if is_ycbcr else decoded, smooth=True
    )


def isotherm(settings: Settings, celsius: Array) -> Array | None:
    """RGBA."""
    centre, width = settings.isotherm, settings.isotherm_width
    return None if centre is None else tint((abs(celsius - centre) <= width / 2, ISOTHERM), opacity=0.9)


def with_isotherm(legend: str, result: Result) -> str:
    return legend if result.settings.isotherm is None else f"{legend} Green is the isotherm."


def extreme_marks(measure: Measure, shape: tuple[int, ...]) -> list[Line]:
    """Triangles, each with a dark edge, around the hottest and the coldest pixel."""
    triangle, lines = np.array([(0, -1.15), (1, 0.6), (-1, 0.6), (0, -1.15)]) * max(shape) / 70, []
    for place, way, colour in ((measure.hottest, 1, _HOTTEST), (measure.coldest, -1, _COLDEST)):
        if place:
            x, y = (place + way * triangle).T
            lines += [Line(x, y, "#202020", width=3), Line(x, y, colour, width=1.5)]
    return lines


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
    coloured = zip(
        (result.body.measure, *result.regions), chain([AUTOMATIC], cycle(REGION_COLOURS)), strict=False
    )
    measures = {each: colour for each, colour in coloured if len(each.values)}
    low = min((each.minimum for each in measures), default=0)
    high = max((each.maximum for each in measures), default=1)
    lines = []
    for each, colour in measures.items():
        counts, edges = np.histogram(each.values, 48, (low - 0.05, high + 0.05))
        steps = np.r_[0, np.repeat(100 * counts / len(each.values), 2), 0]
        lines.append(Line(np.repeat(edges, 2), steps, colour, each.name))
    return Figure("Histogram", _TEMPERATURE, Axis("Pixels", "%"), lines, columns=2, aspect=0.7)


def regions_table(measures: Iterable[Measure]) -> Table:
    rows = [
        [each.name, each.minimum, each.mean, each.maximum, each.sd, len(each.values)] for each in measures
    ]
    return Table("Regions", ["Region", "Min °C", "Mean °C", "Max °C", "SD °C", "Pixels"], rows)


def differences_table(result: Result) -> Table:
    """Between the regions that the user drew. A template's zones would give dozens."""
    own = zip(result.regions[: len(result.regions) - result.fitted], result.measured, strict=False)
    drawn = [measure for measure, region in own if region.form != "zone"]
    rows = [[a.name, b.name, a.mean - b.mean] for a, b in combinations(drawn, 2)]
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


def closed(region: Region) -> tuple[Array, Array]:
    x, y = np.array([*region.polygon, region.polygon[0]]).T
    return x, y


def region_lines(regions: Sequence[Region | None]) -> list[Line]:
    """One for each measured region, in the colours of the charts."""
    return [
        Line(*closed(region), colour, region.name) if region else Line([], [])
        for region, colour in zip(regions, cycle(REGION_COLOURS))
    ]
