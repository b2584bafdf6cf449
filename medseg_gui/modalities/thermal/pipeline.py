"""One thermogram from temperatures to body mask, measurements and, with a model, a score."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from medseg_gui.core.agreement import compare
from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Point, Region, painted
from medseg_gui.core.stages import file_stage, stage
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.thermal.cohort.labels import entry_of
from medseg_gui.modalities.thermal.cohort.model_file import describe, load_model
from medseg_gui.modalities.thermal.masking import Body, body_of, mask_of
from medseg_gui.modalities.thermal.measures.temperatures import Measure, measure_region
from medseg_gui.modalities.thermal.readers import load
from medseg_gui.modalities.thermal.result import Condensed, Result
from medseg_gui.modalities.thermal.sequence.pipeline import curves_of, playback_of
from medseg_gui.modalities.thermal.sequence.playback import Moment, Playback, Rewarming
from medseg_gui.modalities.thermal.sequence.recovery import recovery_of
from medseg_gui.modalities.thermal.settings import (
    STAGES,
    Annotations,
    Method,
    OtherSideWork,
    Settings,
    Template,
)
from medseg_gui.modalities.thermal.sides.pairing import Pair, pair_between, pair_within
from medseg_gui.modalities.thermal.templates.fitting import fit_saved, fit_shipped, read_template
from medseg_gui.modalities.thermal.thermogram import Camera, Temperatures, Thermogram, temperatures_of

if TYPE_CHECKING:
    from medseg_gui.networks.sam import Embedding

_OUTLINE_SIDE = 200  # Pixels of the mask that a condensed result keeps.


def analyse(
    thermogram: Thermogram, settings: Settings, annotations: Annotations, progress: Progress
) -> Result:
    progress.check()
    if (frames := thermogram.frames) is None:
        return _picture(thermogram, settings, annotations, progress)
    if (settings.frame or 1) > frames.count:
        raise UserError(
            f"“Frame” is {settings.frame}, but the recording has {frames.count}.", thermogram.path
        )
    first = _showing(progress.part(0, 0.8), lambda: _picture(thermogram, settings, annotations, progress))
    playback = playback_of(thermogram, Camera.of(settings), settings.method, settings.threshold, first)
    frame = settings.frame - 1 if settings.frame else playback.track.first_whole
    result = _picture(thermogram, settings, annotations, progress, playback, frame)
    second = _showing(progress.part(0.8, 1), lambda: result)
    curves = curves_of(playback, corrections_in(annotations), result.measured, settings.body_only, second)
    seconds = np.arange(frames.count) * settings.interval if settings.interval else frames.seconds
    named = dict(zip(["Body", *(region.name for region in result.measured)], curves, strict=True))
    recoveries = {name: recovery_of(seconds, curve) for name, curve in named.items()}
    return replace(result, rewarming=Rewarming(seconds, named, recoveries))


def condense(result: Result) -> Condensed:
    stages, mask = list(STAGES) if result.settings.method == "published" else [], result.body.mask
    step = -(-max(mask.shape) // _OUTLINE_SIDE)
    return Condensed(
        result.entry,
        result.thermogram.taken,
        {each.name: each.mean for each in (result.body.measure, *result.regions)},
        describe(result.celsius, mask, stages),
        result.judged,
        result.body.is_doubtful,
        mask[::step, ::step].copy(),
        result.thermogram.frames is not None,
    )


def clicked(result: Result, moment: Moment, frame: int, place: Point, progress: Progress) -> Region | None:
    """The correction that a click on a frame stands for. It is kept as an outline, which needs no network."""
    from medseg_gui.modalities.thermal.clicking import correction_at

    embedding = _embedding(result.thermogram, Camera.of(result.settings), frame, progress)
    return correction_at(place, embedding, moment.mask, progress)


def corrections_in(annotations: Annotations) -> tuple[Region, ...]:
    return tuple(replace(region, name="") for region in annotations.regions if region.role == "correction")


def _picture(
    thermogram: Thermogram,
    settings: Settings,
    annotations: Annotations,
    progress: Progress,
    playback: Playback | None = None,
    frame: int = 0,
) -> Result:
    camera, corrections = Camera.of(settings), corrections_in(annotations)
    temperatures = _temperatures(thermogram, camera, frame)

    def body_by(method: Method) -> Body:
        if playback is None:
            return _body(thermogram, camera, method, settings.threshold, corrections)
        followed = playback_of(thermogram, camera, method, settings.threshold, progress)
        return _body_in_recording(followed, frame, method, settings.threshold, corrections)

    body = body_by(settings.method)
    progress.check()
    fitted = [replace(each, frame=frame) for each in _fitted(body, settings.template, settings.template_file)]
    measured = _distinctly_named([*(r for r in annotations.regions if r.role == "measure"), *fitted])
    entry, celsius = entry_of(thermogram.path, settings, annotations), temperatures.celsius
    result = Result(thermogram, settings, annotations, temperatures, body, measured, len(fitted), (), entry)
    result = replace(result, frame=frame, playback=playback, pair=_pair(result))
    regions = tuple(
        measure_region(placed, celsius, body.mask, settings.body_only)
        if placed
        else Measure(each.name, celsius[:0, 0])
        for each, placed in zip(measured, result.placed(measured), strict=True)
    )
    result = replace(result, regions=regions)
    if (reference := _reference(result)) is not None:
        result = replace(result, reference=reference, agreement=compare(body.mask, reference))
    if settings.model:
        model = load_model(settings.model)
        # A model sees the body as it was found in training, whichever method is on screen.
        judged = describe(
            celsius, body_by("published" if model.recipe.published else "auto").mask, model.recipe.textures
        )
        result = replace(result, model=model, judged=judged, verdict=model.judge(judged))
    return result


def _showing(progress: Progress, build: Callable[[], Result]) -> Progress:
    """Shows an unfinished result once work begins, and so not where the work is cached."""
    show = cache(lambda: progress.partial(build))

    def update(fraction: float, message: str) -> None:
        show()
        if progress.on_update:
            progress.on_update(fraction, message)

    return replace(progress, on_update=update)


@stage
def _temperatures(thermogram: Thermogram, camera: Camera, frame: int) -> Temperatures:
    if frame and thermogram.frames:
        return temperatures_of(replace(thermogram.frames.read(frame), notices=thermogram.notices), camera)
    return temperatures_of(thermogram, camera)


@stage
def _body(
    thermogram: Thermogram,
    camera: Camera,
    method: Method,
    threshold: float | None,
    corrections: tuple[Region, ...],
) -> Body:
    celsius = _temperatures(thermogram, camera, 0).celsius
    if not corrections:
        return body_of(celsius, *mask_of(celsius, method, threshold))
    found, (added, removed) = (
        _body(thermogram, camera, method, threshold, ()),
        _corrected(thermogram, corrections),
    )
    return body_of(celsius, (found.mask | added) & ~removed, found.threshold)


@stage
def _body_in_recording(
    playback: Playback, frame: int, method: Method, threshold: float | None, corrections: tuple[Region, ...]
) -> Body:
    moment = playback.moment(frame, corrections, ())
    return body_of(
        moment.celsius,
        moment.mask,
        None if playback.completes else mask_of(moment.celsius, method, threshold)[1],
    )


@stage
def _embedding(thermogram: Thermogram, camera: Camera, frame: int, progress: Progress) -> "Embedding":
    from medseg_gui.modalities.thermal.clicking import embed

    return embed(_temperatures(thermogram, camera, frame).celsius, progress)


@stage
def _corrected(thermogram: Thermogram, corrections: tuple[Region, ...]) -> tuple[Array, Array]:
    return painted(corrections, "correction", thermogram.values.shape)


@stage
def _fitted(body: Body, template: Template, saved: Path | None) -> tuple[Region, ...]:
    shipped = () if template == "none" else fit_shipped(template, body.mask)
    return shipped + (fit_saved(read_template(saved), body.mask) if saved else ())


def _pair(result: Result) -> Pair | str | None:
    settings, nudge = result.settings, result.annotations.nudge
    if settings.other_side:
        work = result.annotations.other_side or OtherSideWork(replace(settings, frame=None))
        own, corrections = work.settings, corrections_in(Annotations(work.regions))
        other = _other_side(
            settings.other_side, Camera.of(own), own.method, own.threshold, own.frame, corrections
        )
        return _pair_between(result.body, result.temperatures, other, nudge)
    if settings.sides == "axis" or result.annotations.axis:
        return None
    return _pair_within(result.body, result.temperatures, nudge)


@file_stage(keep=2)
def _other_side(
    path: Path,
    camera: Camera,
    method: Method,
    threshold: float | None,
    frame: int | None,
    corrections: tuple[Region, ...],
) -> Result:
    if not path.exists():
        raise UserError("the “Other side” cannot be found. Choose it again.", path)
    settings = Settings(method=method, threshold=threshold, frame=frame, sides="axis", **vars(camera))
    return analyse(load(path, Progress()), settings, Annotations(corrections), Progress())


@stage
def _pair_between(body: Body, temperatures: Temperatures, other: Result, nudge: Point) -> Pair | str:
    return pair_between(temperatures.celsius, body.mask, other.celsius, other.body.mask, nudge)


@stage
def _pair_within(body: Body, temperatures: Temperatures, nudge: Point) -> Pair | None:
    return pair_within(temperatures.celsius, body.mask, nudge)


def _distinctly_named(regions: Sequence[Region]) -> tuple[Region, ...]:
    names = ["Body"]
    for region in regions:
        name = region.name.strip() or "Region"
        while name in names:
            name += "′"  # noqa: RUF001
        names.append(name)
    return tuple(replace(region, name=name) for region, name in zip(regions, names[1:], strict=True))


def _reference(result: Result) -> Array | None:
    drawn, shape = [r for r in result.annotations.regions if r.role == "reference"], result.celsius.shape
    if drawn:
        return painted(filter(None, result.placed(drawn)), "reference", shape)[0]
    if result.settings.reference is None:
        return None
    first: Array = read_mask(result.settings.reference, shape)[0]
    return first
