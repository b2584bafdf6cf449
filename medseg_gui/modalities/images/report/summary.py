"""The answer in a few numbers, in units that suit the picture."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.figure import SERIES
from medseg_gui.core.report import Metric, Notice, Summary
from medseg_gui.modalities.images.measures import Measures
from medseg_gui.modalities.images.objects.patches import Patch, united
from medseg_gui.modalities.images.result import CountedCells, Picked, Result, RulerReading
from medseg_gui.modalities.images.scale import PixelScale

_COLOURS = SERIES[2:]  # The first two are too like the regions' lines and the user's outline.
_MICROSCOPIC = 0.002  # Millimetres. Finer pixels are shown in µm.
_LENGTHS = {
    "Perimeter": "The length of the outline, holes included.",
    "Longest diameter": "The largest width between the jaws of a calliper.",
    "Shortest diameter": "The smallest width between the jaws of a calliper.",
    "Equivalent diameter": "The diameter of a circle of the same area.",
}


@dataclass(frozen=True)
class ShownUnit:
    name: str
    factor: float
    """How many of it make the files' unit."""
    digits: int

    @classmethod
    def of(cls, scale: PixelScale) -> "ShownUnit":
        if scale.unit == "px":
            return cls("px", 1, 0)
        return cls("µm", 1000, 1) if scale.spacing and scale.spacing[0] < _MICROSCOPIC else cls("mm", 1, 2)

    def length(self, label: str, value: float | None, help: str = "") -> Metric:
        return Metric(label, value and value * self.factor, self.name, max(1, self.digits), help)

    def area(self, label: str, value: float | None, help: str = "") -> Metric:
        return Metric(label, value and value * self.factor**2, f"{self.name}²", self.digits, help)


def colour_of(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def summarise(result: Result) -> Summary:
    unit, metrics = ShownUnit.of(result.scale), []
    automatic = {"threshold": result.threshold}
    if cells := result.cells:
        metrics += _cell_metrics(cells, unit)
        automatic |= {"cell_size": round(cells.diameter, 1)} if cells.diameter else {}
        automatic |= {} if cells.marker is None else {"positive_above": cells.limit}
    if len(result.objects) == 1:
        metrics += object_metrics(result, result.objects[0])
    elif result.objects and len(result.stack) == 1:
        metrics.append(unit.area("Area", _joint_area(result), "What the objects cover together."))
    if result.objects:
        metrics.append(Metric("Objects", len(result.objects)))
    metrics += [reading_metric(result, each) for each in result.readings]
    if len(result.stack) > 1:
        metrics.append(Metric("Slices", len(result.stack)))
    if not cells:
        metrics.append(Metric("Regions", result.regions, help="How many regions are left at this detail."))
    if spacing := result.scale.spacing:
        size = " × ".join(dict.fromkeys(f"{unit.factor * each:.4g}" for each in spacing))
        metrics.append(Metric("Pixel size", f"{size} {unit.name} ({result.scale.source})"))
        automatic["pixel_size"] = 1000 * spacing[0]
    lacking = ["pixel_size"] if result.scale.source == "none" else []
    lacking += ["day"] if result.stack.day is None else []
    agreement = result.comparison.agreement.metrics() if result.comparison else ()
    idle = ["frame"] if len(result.stack) == 1 else []
    idle += ["level", "window"] if result.image.channels else []
    idle += [] if result.settings.course else ["course", "day"]
    return Summary(metrics, agreement, _notices(result), automatic, [*idle, "picker", "insides"], lacking)


def object_metrics(result: Result, picked: Picked, frame: int | None = None) -> list[Metric]:
    """On one slice, by default its largest."""
    part = (frame is not None and picked.on(frame)) or picked.largest
    found, metrics = part.measures if part else Measures(), []
    unit = ShownUnit("px", 1, 0) if part and part.unit == "px" else ShownUnit.of(result.scale)
    if picked.volume is not None:
        name, factor = (
            ("µm³", 1e9) if unit.name == "µm" else ("mL", 1e-3) if picked.volume >= 100 else ("mm³", 1)
        )
        metrics.append(
            Metric("Volume", picked.volume * factor, name, 2, "Each slice's area times its spacing.")
        )
    lengths = found.perimeter, found.longest_diameter, found.shortest_diameter, found.equivalent_diameter
    metrics.append(unit.area("Area", found.area))
    if part and len(result.stack) > 1:
        span = f"{picked.parts[0].frame + 1} to {picked.parts[-1].frame + 1}"
        metrics.append(
            Metric("On slice", f"{part.frame + 1} (of {span})" if len(picked.parts) > 1 else part.frame + 1)
        )
    metrics += [
        unit.length(label, value, help)
        for (label, help), value in zip(_LENGTHS.items(), lengths, strict=True)
    ]
    metrics.append(Metric("Circularity", found.circularity, "", 2, "4π × area / perimeter². A circle has 1."))
    if found.channels:
        metrics += [
            Metric(
                f"Mean {each.channel}",
                each.mean,
                help=f"SD {each.sd:.1f}; from {each.min:g} to {each.max:g}.",
            )
            for each in found.channels
        ]
    elif found.pixels:
        metrics += [
            Metric(
                "Mean intensity", found.mean_intensity, result.image.unit, help="In the file's own values."
            ),
            Metric("SD", found.sd_intensity, result.image.unit),
            Metric("Range", f"{found.min_intensity:g} to {found.max_intensity:g}", result.image.unit),
        ]
    return [*metrics, Metric("Outlined by", ", ".join(picked.made_by) or None)]


def reading_metric(result: Result, reading: RulerReading) -> Metric:
    if reading.is_angle:
        return Metric(reading.ruler.name, reading.value, "°")
    return ShownUnit.of(result.scale).length(reading.ruler.name, reading.value)


def _cell_metrics(cells: CountedCells, unit: ShownUnit) -> list[Metric]:
    metrics = [
        Metric("Cells", len(cells.patches), help="Those that the picture's edge cuts are counted too.")
    ]
    if cells.marker is not None:
        metrics += [
            Metric("Positive share", cells.positive_percent, "%"),
            Metric("Positive cells", sum(cells.positive)),
        ]
    areas = [each.area for each in cells.measures if each.area]
    return [*metrics, unit.area("Median cell area", float(np.median(areas)) if areas else None)]


def _joint_area(result: Result) -> float | None:
    if not result.patches:
        return 0
    joint = Patch.around(united(result.patches, result.image.shape))
    spacing = result.scale.spacing_at(joint.corners)
    return int(np.count_nonzero(joint.mask)) * spacing[0] * spacing[1] if spacing else None


def _reaches_an_end(result: Result, picked: Picked) -> bool:
    frames = result.stack.series_of(picked.parts[0].frame).frames
    return bool(picked.on(frames[0]) or picked.on(frames[-1]))


def _notices(result: Result) -> list[Notice]:
    notices = list(result.stack.notices)
    if result.scale.source in ("file", "none") or result.image.opaque is not None:
        notices += result.image.notices
    if result.scale.unit == "px" and (result.objects or result.readings):
        notices.append(Notice("The file gives no scale, so sizes are in pixels. Draw one with Scale."))
    values = [each.measures.area for each in result.objects] + [each.value for each in result.readings]
    if None in values:
        text = "A size is left blank where it leaves one ultrasound region's scale, or runs along time."
        notices.append(Notice(text, "warning"))
    if any(each.has_gap for each in result.objects):
        notices.append(Notice("An object has no volume while slices inside it lack an outline.", "warning"))
    if any(_reaches_an_end(result, each) for each in result.objects if each.volume is not None):
        text = "An object reaches the first or last slice. What lies beyond is missing from its volume."
        notices.append(Notice(text, "warning"))
    if result.cells and result.cells.diameter is None:
        notices.append(Notice("Nothing stands out from the noise. Set “Cell size” to count all the same."))
    if result.comparison and not result.comparison.of_objects:
        notices.append(Notice("Nothing is picked, so yours is compared with the regions mostly inside it."))
    return notices
