"""One thermogram from temperatures to body mask, measurements and, with a model, a score."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from medseg_gui.core.agreement import Agreement, compare
from medseg_gui.core.arrays import Array
from medseg_gui.core.contract import Analysed
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Point, Region, painted, rasterise
from medseg_gui.core.stages import stage
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.thermal.automatic.body import edge_contrast, find_body, is_cut_out
from medseg_gui.modalities.thermal.cohort.labels import SubjectLabel, entry_of
from medseg_gui.modalities.thermal.cohort.model_file import (
    CohortModel,
    Description,
    Verdict,
    describe,
    load_model,
)
from medseg_gui.modalities.thermal.measures import asymmetry
from medseg_gui.modalities.thermal.measures.temperatures import Measure, measure
from medseg_gui.modalities.thermal.published import segmentation
from medseg_gui.modalities.thermal.settings import STAGES, Annotations, Method, Segment, Settings
from medseg_gui.modalities.thermal.thermogram import Camera, Temperatures, Thermogram, temperatures_of
from medseg_gui.numerics.masks import fill_holes

LOW_CONTRAST = 1.5
"""In °C across the outline. Its origin is not recorded."""


@dataclass(frozen=True, eq=False)
class Body:
    mask: Array
    measure: Measure
    threshold: float | None
    """None where no threshold was used."""
    contrast: float | None


@dataclass(frozen=True, eq=False)
class Result:
    thermogram: Thermogram
    settings: Settings
    annotations: Annotations
    temperatures: Temperatures
    body: Body
    regions: tuple[Measure, ...]
    entry: SubjectLabel
    reference: Array | None = None
    agreement: Agreement | None = None
    model: CohortModel | None = None
    judged: Description | None = None
    """What the model was shown."""
    verdict: Verdict | None = None

    @property
    def celsius(self) -> Array:
        return self.temperatures.celsius

    @cached_property
    def axis(self) -> Segment:
        return self.annotations.axis or asymmetry.find_axis(self.body.mask)

    @cached_property
    def asymmetry(self) -> Array:
        return asymmetry.asymmetry_map(self.celsius, self.body.mask, self.axis)

    @property
    def line(self) -> Segment:
        """The profile runs along the axis until the user moves it."""
        return self.annotations.profile or self.axis


@dataclass(frozen=True, eq=False)
class Condensed:
    """What a cohort and a course need of a result."""

    entry: SubjectLabel
    taken: float | None
    means: dict[str, float]
    description: Description | None
    judged: Description | None
    doubtful: bool
    """Whether the body hardly stands out from its background."""


AnalysedThermogram = Analysed[Settings, Annotations, Condensed]


def analyse(
    thermogram: Thermogram, settings: Settings, annotations: Annotations, progress: Progress
) -> Result:
    progress.check()
    camera, drawn = Camera.of(settings), annotations.regions
    temperatures = _temperatures(thermogram, camera)
    corrections = tuple(replace(region, name="") for region in drawn if region.role == "correction")
    body = _body(thermogram, camera, settings.method, settings.threshold, corrections)
    progress.check()
    within = temperatures.known & body.mask if settings.body_only else temperatures.known
    measured = [region for region in drawn if region.role == "measure"]
    regions = tuple(
        measure(name, temperatures.celsius[_pixels(thermogram, region.points) & within])
        for name, region in zip(_distinct_names(measured), measured, strict=True)
    )
    entry = entry_of(thermogram.path, settings, annotations)
    result = Result(thermogram, settings, annotations, temperatures, body, regions, entry)
    if (reference := _reference(settings, drawn, body.mask.shape)) is not None:
        result = replace(result, reference=reference, agreement=compare(body.mask, reference))
    if settings.model:
        model = load_model(settings.model)
        # A model sees the body as it was found in training, whichever method is on screen.
        method: Method = "published" if model.recipe.published else "auto"
        mask = _body(thermogram, camera, method, settings.threshold, corrections).mask
        judged = describe(result.celsius, mask, model.recipe.textures)
        result = replace(result, model=model, judged=judged, verdict=model.judge(judged))
    return result


def condense(result: Result) -> Condensed:
    stages = list(STAGES) if result.settings.method == "published" else []
    means = {each.name: each.mean for each in (result.body.measure, *result.regions)}
    description = describe(result.celsius, result.body.mask, stages)
    return Condensed(
        result.entry, result.thermogram.taken, means, description, result.judged, is_doubtful(result.body)
    )


def is_doubtful(body: Body) -> bool:
    return body.contrast is not None and body.contrast < LOW_CONTRAST


@stage
def _temperatures(thermogram: Thermogram, camera: Camera) -> Temperatures:
    return temperatures_of(thermogram, camera)


@stage
def _body(
    thermogram: Thermogram,
    camera: Camera,
    method: Method,
    threshold: float | None,
    corrections: tuple[Region, ...],
) -> Body:
    temperatures = _temperatures(thermogram, camera)
    if threshold is None:
        mask, threshold = _automatic(thermogram, camera, method)
    else:
        mask = fill_holes(temperatures.celsius > threshold)
    if corrections:
        added, removed = _corrected(thermogram, corrections)
        mask = (mask | added) & ~removed
    skin = measure("Body", temperatures.celsius[mask & temperatures.known])
    contrast = None if is_cut_out(temperatures.known) else edge_contrast(temperatures.celsius, mask)
    return Body(mask, skin, threshold, contrast)


@stage
def _automatic(thermogram: Thermogram, camera: Camera, method: Method) -> tuple[Array, float | None]:
    temperatures = _temperatures(thermogram, camera)
    if is_cut_out(temperatures.known):
        return temperatures.known, None
    if method == "auto":
        return find_body(temperatures.celsius), None
    threshold = segmentation.otsu(temperatures.celsius)
    return fill_holes(temperatures.celsius > threshold), threshold


@stage
def _corrected(thermogram: Thermogram, corrections: tuple[Region, ...]) -> tuple[Array, Array]:
    return painted(corrections, "correction", thermogram.values.shape)


@stage
def _pixels(thermogram: Thermogram, points: tuple[Point, ...]) -> Array:
    return np.ascontiguousarray(rasterise(points, thermogram.values.shape))


def _distinct_names(regions: list[Region]) -> list[str]:
    names = ["Body"]
    for region in regions:
        name = region.name.strip() or "Region"
        while name in names:
            name += "′"  # noqa: RUF001
        names.append(name)
    return names[1:]


def _reference(settings: Settings, drawn: tuple[Region, ...], shape: tuple[int, ...]) -> Array | None:
    if any(region.role == "reference" for region in drawn):
        return painted(drawn, "reference", shape)[0]
    if settings.reference is None:
        return None
    first: Array = read_mask(settings.reference, shape)[0]
    return first
