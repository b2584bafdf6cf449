"""What one thermogram's result says, and the files that it writes."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile

from medseg_gui.core.agreement import agreement_figure
from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Line, Picture, picture_figure
from medseg_gui.core.regions import outline
from medseg_gui.core.report import Block, Heading, Metric, Notice, Report, ReportOptions, Summary, Table
from medseg_gui.modalities.thermal.measures.asymmetry import mean_asymmetry
from medseg_gui.modalities.thermal.measures.temperatures import Measure, measure, profile
from medseg_gui.modalities.thermal.pipeline import Result, is_doubtful
from medseg_gui.modalities.thermal.readers import CELSIUS_MARK
from medseg_gui.modalities.thermal.report import figures
from medseg_gui.modalities.thermal.thermogram import Thermogram

_SUMMARISED_DIFFERENCES = 3


def summarise(result: Result) -> Summary:
    body = result.body.measure
    metrics = [
        Metric("Mean body temperature", body.mean, "°C", 2, "The mean inside the body mask."),
        Metric("Minimum", body.minimum, "°C", 2),
        Metric("Maximum", body.maximum, "°C", 2),
        Metric("Body area", len(body.values), "px"),
    ]
    for first, second, difference in figures.differences_table(result).rows[:_SUMMARISED_DIFFERENCES]:
        metrics.append(Metric(f"{first} − {second}", difference, "°C", 2, "The difference of the means."))
    if verdict := result.verdict:
        metrics += [
            Metric("Model's call", verdict.label or "Declined"),
            Metric(
                "Model's score", verdict.score, digits=2, help="Above 0.5 is positive. It is no probability."
            ),
        ]
    automatic = {} if result.body.threshold is None else {"threshold": round(result.body.threshold, 2)}
    if used := result.temperatures.radiometry:
        automatic |= {name: round(getattr(used, name), 2) for name in ("emissivity", "distance", "reflected")}
    agreement = result.agreement.metrics() if result.agreement else ()
    return Summary(metrics, agreement, [*result.temperatures.notices, *_notices(result)], automatic)


def report(thermogram: Thermogram, result: Result, options: ReportOptions) -> Report:
    along = zip(*profile(result.celsius, result.line), strict=True)
    files: dict[str, Callable[[Path], object]] = {
        "temperatures.tif": partial(write_temperatures, result.celsius),
        "mask.png": lambda path: path.write_bytes(cv2.imencode(".png", result.body.mask * np.uint8(255))[1]),
        "asymmetry.tif": partial(write_temperatures, result.asymmetry),
    }
    tables = {
        "regions": figures.regions_table(result),
        "profile": Table("Profile", ["distance_px", "celsius"], list(along)),
    }
    arrays = {
        "temperatures": lambda: result.celsius,
        "mask": lambda: result.body.mask,
        "asymmetry": lambda: result.asymmetry,
    }
    blocks = list(_blocks(result)) if options.illustrated else []
    return Report("Thermogram", summarise(result), blocks, _values(result, options), files, tables, arrays)


def write_temperatures(celsius: Array, path: Path) -> None:
    # Through memory, as NumPy's own writing hides the cause of a failure.
    encoded = BytesIO()
    tifffile.imwrite(encoded, celsius, description=CELSIUS_MARK, metadata=None, photometric="minisblack")
    path.write_bytes(encoded.getbuffer())


def _notices(result: Result) -> Iterator[Notice]:
    if not len(result.body.measure.values):
        yield Notice("No body was found. Set “Threshold”, or draw the body with Add.", "warning")
    elif is_doubtful(result.body):
        text = f"Low contrast: the outline stands out by only {result.body.contrast:.1f} °C."
        yield Notice(f"{text} Check the mask, and correct it with Add and Remove.", "warning")
    if (model := result.model) and result.verdict:
        if result.verdict.declined:
            yield Notice(f"The model declines this thermogram: {result.verdict.declined}.", "warning")
        kind = "synthetic subjects" if model.synthetic else "subjects"
        yield Notice(
            f"The model tells “{model.positive}” from “{model.negative}”, "
            f"with an AUC of {model.auc} for one thermogram, on its {model.subjects} {kind}."
        )


def _numbers(each: Measure) -> dict[str, Any]:
    return {
        "min": each.minimum,
        "mean": each.mean,
        "max": each.maximum,
        "sd": each.sd,
        "pixels": len(each.values),
    }


def _values(result: Result, options: ReportOptions) -> dict[str, Any]:
    used = result.temperatures.radiometry
    return {
        "height": result.celsius.shape[0],
        "width": result.celsius.shape[1],
        **_numbers(measure("", result.celsius[result.temperatures.known])),
        "body": _numbers(result.body.measure),
        "threshold": result.body.threshold,
        "contrast": result.body.contrast,
        "low_contrast": is_doubtful(result.body),
        "regions": [{"name": each.name, **_numbers(each)} for each in result.regions],
        "differences": [
            dict(zip(("first", "second", "difference"), row, strict=True))
            for row in figures.differences_table(result).rows
        ],
        "axis": result.axis,
        "asymmetry": mean_asymmetry(result.asymmetry),
        "camera": used and {name: getattr(used, name) for name in ("emissivity", "distance", "reflected")},
        "agreement": result.agreement and asdict(result.agreement),
        "prediction": result.verdict and asdict(result.verdict),
        **({"subject": result.entry.subject} if options.identifiers else {}),
    }


def _blocks(result: Result) -> Iterator[Block]:
    picture, band = figures.thermogram_picture(result), figures.isotherm(result)
    yield picture_figure(
        "Temperatures",
        picture,
        *([] if band is None else [Picture(band)]),
        Line(*outline(result.body.mask)),
        *figures.region_lines(result),
        *figures.segment_lines(result.line),
        caption=figures.with_isotherm("Blue is the body mask, orange the profile's line.", result),
    )
    yield picture_figure(
        "Asymmetry",
        figures.asymmetry_picture(result),
        Line(*outline(result.body.mask), "muted", width=0.8),
        *figures.segment_lines(result.axis),
        caption=asymmetry_caption(result),
    )
    yield figures.histogram_figure(result)
    yield figures.profile_figure(result)
    if result.reference is not None:
        yield agreement_figure("Agreement with your outline", picture, result.body.mask, result.reference)
    yield figures.regions_table(result)
    if len(result.regions) > 1:
        yield figures.differences_table(result)
    if result.settings.method == "published":
        yield Heading("The published stages")
        yield from figures.stage_figures(result)


def asymmetry_caption(result: Result) -> str:
    mean = Metric("", mean_asymmetry(result.asymmetry), "°C", 2)
    return f"Mean difference between mirrored places: {mean.text}."
