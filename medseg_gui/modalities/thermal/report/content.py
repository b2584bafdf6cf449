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
from medseg_gui.modalities.thermal.automatic.tuning import COLD, SKIN_RANGE
from medseg_gui.modalities.thermal.measures.temperatures import Measure, measure, profile
from medseg_gui.modalities.thermal.recognition import CELSIUS_MARK
from medseg_gui.modalities.thermal.report import figures, rewarming, sides
from medseg_gui.modalities.thermal.result import Result
from medseg_gui.modalities.thermal.sides.axis import mean_asymmetry
from medseg_gui.modalities.thermal.thermogram import Thermogram

_SUMMARISED_DIFFERENCES = 3
_NOTED_SHARE = 0.02
_FLIR_SETTINGS = ("emissivity", "distance", "reflected")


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
    if (gradient := result.core_to_periphery) is not None:
        metrics.append(
            Metric("Core − periphery", gradient, "°C", 2, "The trunk's mean minus that of the limbs.")
        )
    metrics += [*sides.metrics(result), *rewarming.metrics(result)]
    if verdict := result.verdict:
        metrics += [
            Metric("Model's call", verdict.label or "Declined"),
            Metric(
                "Model's score", verdict.score, digits=2, help="Above 0.5 is positive. It is no probability."
            ),
        ]
    automatic = {} if result.body.threshold is None else {"threshold": round(result.body.threshold, 2)}
    if used := result.temperatures.radiometry:
        automatic |= {name: round(getattr(used, name), 2) for name in _FLIR_SETTINGS}
    if result.playback:
        automatic["frame"] = result.frame + 1
    lacking = ["interval"] if result.rewarming and result.rewarming.seconds is None else []
    agreement = result.agreement.metrics() if result.agreement else ()
    notices = [
        *result.temperatures.notices,
        *_notices(result),
        *sides.notices(result),
        *rewarming.notices(result),
    ]
    return Summary(metrics, agreement, notices, automatic, _idle(result), lacking)


def report(thermogram: Thermogram, result: Result, options: ReportOptions) -> Report:
    along = zip(*profile(result.celsius, result.line), strict=True)
    files: dict[str, Callable[[Path], object]] = {
        "temperatures.tif": partial(write_temperatures, result.celsius),
        "mask.png": lambda path: path.write_bytes(cv2.imencode(".png", result.body.mask * np.uint8(255))[1]),
        "asymmetry.tif": partial(write_temperatures, result.asymmetry),
    }
    tables = {
        "regions": figures.regions_table((result.body.measure, *result.regions)),
        "profile": Table("Profile", ["distance_px", "celsius"], list(along)),
    }
    if result.sides:
        tables["sides"] = sides.sides_table(result, result.sides)
    if result.rewarming:
        tables["curves"] = rewarming.curves_table(result.rewarming)
        tables["recovery"] = rewarming.recovery_table(result.rewarming)
    arrays = {
        "temperatures": lambda: result.celsius,
        "mask": lambda: result.body.mask,
        "asymmetry": lambda: result.asymmetry,
    }
    blocks = list(_blocks(result)) if options.illustrated else []
    return Report("Thermogram", summarise(result), blocks, _values(result, options), files, tables, arrays)


def write_temperatures(celsius: Array, path: Path, interval: float | None = None) -> None:
    """A picture, or frames that are `interval` seconds apart."""
    # Through memory, as NumPy's own writing hides the cause of a failure.
    encoded = BytesIO()
    if celsius.ndim == 2:
        tifffile.imwrite(encoded, celsius, description=CELSIUS_MARK, metadata=None, photometric="minisblack")
    else:
        timing = {"axes": "TYX", "finterval": interval or 0, "note": CELSIUS_MARK}
        tifffile.imwrite(encoded, celsius, imagej=True, metadata=timing)
    path.write_bytes(encoded.getbuffer())


def _idle(result: Result) -> list[str]:
    idle = ["unit", "kelvin_per_count"] if result.temperatures.radiometry else list(_FLIR_SETTINGS)
    if not result.thermogram.frames:
        idle += ["frame", "interval"]
    if not result.settings.labels:
        idle += ["subjects", "positive", "shuffles"]
    return idle


def _notices(result: Result) -> Iterator[Notice]:
    settings, room = result.settings, result.body.room
    if (
        len(result.body.measure.values)
        and not result.fitted
        and (settings.template != "none" or settings.template_file)
    ):
        yield Notice(
            "The template does not fit this outline. Check the mask; a hand's fingers must be spread.",
            "warning",
        )
    if room is not None and result.body.measure.minimum < room - COLD:
        colder = np.mean(result.body.measure.values < room - COLD)
        if colder > _NOTED_SHARE:
            yield Notice(f"{100 * colder:.0f} % of the body is well below its background's {room:.1f} °C.")
    if not len(result.body.measure.values):
        text = (
            f"No body was found: nothing stands out that is between {SKIN_RANGE[0]} and {SKIN_RANGE[1]} °C."
        )
        yield Notice(f"{text} Set “Threshold”, or draw the body with Add.", "warning")
    elif result.body.is_doubtful:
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


def _points(each: Measure) -> dict[str, Any]:
    return {"hottest": each.hottest, "coldest": each.coldest}


def _conditions(result: Result) -> dict[str, Any]:
    """None for what neither the file nor the user states."""
    used, stated = result.temperatures.radiometry, result.thermogram.stated
    return {
        "camera": stated.camera or None,
        "emissivity": used.emissivity if used else stated.emissivity,
        "distance": used.distance if used else stated.distance,
        "reflected": used.reflected if used else None,
        "air": used.air if used else stated.air,
        "background": result.body.room,
    }


def _conditions_table(result: Result) -> Table:
    columns = ["Camera", "Emissivity", "Distance m", "Reflected °C", "Room °C, as set", "Background °C"]
    return Table(
        "Conditions",
        columns,
        [["not stated" if each is None else each for each in _conditions(result).values()]],
    )


def _values(result: Result, options: ReportOptions) -> dict[str, Any]:
    used = result.temperatures.radiometry
    return {
        "height": result.celsius.shape[0],
        "width": result.celsius.shape[1],
        **_numbers(measure("", result.celsius, result.temperatures.known)),
        "body": _numbers(result.body.measure) | _points(result.body.measure),
        "threshold": result.body.threshold,
        "contrast": result.body.contrast,
        "low_contrast": result.body.is_doubtful,
        "regions": [{"name": each.name, **_numbers(each), **_points(each)} for each in result.regions],
        "differences": [
            dict(zip(("first", "second", "difference"), row, strict=True))
            for row in figures.differences_table(result).rows
        ],
        "axis": result.axis,
        "asymmetry": mean_asymmetry(result.asymmetry),
        "sides": sides.values(result),
        "core_to_periphery": result.core_to_periphery,
        **rewarming.values(result),
        "camera": used and {name: getattr(used, name) for name in _FLIR_SETTINGS},
        "conditions": _conditions(result),
        "agreement": result.agreement and asdict(result.agreement),
        "prediction": result.verdict and asdict(result.verdict),
        **({"subject": result.entry.subject} if options.identifiers else {}),
    }


def _blocks(result: Result) -> Iterator[Block]:
    picture, band = figures.thermogram_picture(result), figures.isotherm(result.settings, result.celsius)
    yield picture_figure(
        "Temperatures",
        picture,
        *([] if band is None else [Picture(band)]),
        Line(*outline(result.body.mask)),
        *figures.region_lines(result.placed(result.measured)),
        *figures.extreme_marks(result.body.measure, result.celsius.shape),
        *figures.segment_lines(result.line),
        caption=figures.with_isotherm(f"{figures.LEGEND} Orange is the profile's line.", result),
        columns=1 if result.why_no_asymmetry and result.celsius.shape[0] < result.celsius.shape[1] else 2,
    )
    if not result.why_no_asymmetry:
        yield sides.asymmetry_figure(result)
    if result.settings.photo and (photo := figures.photo_picture(result.thermogram)):
        yield picture_figure("Photograph", photo, axes=False)
    yield figures.histogram_figure(result)
    yield figures.profile_figure(result)
    if result.reference is not None:
        yield agreement_figure("Agreement with your outline", picture, result.body.mask, result.reference)
    yield from sides.blocks(result)
    yield from rewarming.blocks(result)
    yield figures.regions_table((result.body.measure, *result.regions))
    if (differences := figures.differences_table(result)).rows:
        yield differences
    yield _conditions_table(result)
    if result.settings.method == "published":
        yield Heading("The published stages")
        yield from figures.stage_figures(result)
