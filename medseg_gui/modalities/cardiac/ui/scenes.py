"""What each page lays over the picture in one frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.agreement import dice, disagreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import AUTOMATIC, USER, Line, Picture
from medseg_gui.core.regions import outline
from medseg_gui.modalities.cardiac.measures.waves import Waves
from medseg_gui.modalities.cardiac.report import overlays, tables, wave
from medseg_gui.modalities.cardiac.report.maps import TissueMap, on_tissue
from medseg_gui.modalities.cardiac.result import Result

MASK_STYLES = {
    "tint": "Mask as tint",
    "outline": "Mask as outline",
    "training": "Training pixels",
    "feature": "Evidence",
    "none": "Movie only",
}
_ARROW_ZOOM = 2


@dataclass(frozen=True, eq=False)
class Overlaid:
    overlay: Picture | Array | None = None
    lines: Sequence[Line] = ()
    legend: str = ""
    anatomy: Picture | None = None
    """In place of the recorded frame."""


def mask_scene(result: Result, frame: int, style: str) -> Overlaid:
    index, segmenter = result.in_movie(frame), result.masks.segmenter
    if style == "none" or not result.masks.has(index):
        return Overlaid()
    mask = result.masks.at(index)
    edge = Line(*outline(mask), AUTOMATIC, width=2)
    if style == "training":
        labels = segmenter.confident(index)
        counts = f"{(labels > 0).sum():,} tissue (green), {(labels < 0).sum():,} background (pink)"
        return Overlaid(overlays.confident_picture(labels), [edge], f"Training pixels: {counts}")
    if style == "feature" and segmenter.feature:
        evidence = Picture(
            segmenter.feature(index), colour_map="magma", scale="Evidence of tissue (log scale)"
        )
        return Overlaid(evidence, [edge], "What the automatic method sees through this window.")
    reference = result.reference
    if reference and (frame in reference.masks or len(result.masks.bits) == 1):
        theirs = reference.masks[reference.nearest(frame)]
        legend = f"Dice {dice(mask, theirs):.3f}. Blue areas are automatic only, orange ones yours only."
        return Overlaid(disagreement(mask, theirs), [edge, Line(*outline(theirs), USER, width=1)], legend)
    legend = "Blue is the automatic mask."
    if reference:
        legend += f" Yours is compared on frame {reference.nearest(frame) + 1}."
    return Overlaid(tint((mask, AUTOMATIC), opacity=0.28) if style == "tint" else None, [edge], legend)


def wave_scene(result: Result, waves: Waves, frame: int, as_phase: bool) -> Overlaid:
    assert result.tissue is not None
    index, edge = result.in_movie(frame), Line(*outline(result.tissue), AUTOMATIC, width=1)
    rings = overlays.rotor_marks(waves, index, max(result.movie.shape) / 25)
    if as_phase and waves.beats and (clock := waves.beats.series.clock(waves.signals.places)):
        count = len(waves.beats.rotors)
        legend = (
            f"Rings mark singularities, and lines their tracks: {count}."
            if count
            else "No singularity was found."
        )
        phase = overlays.phase_picture(on_tissue(result, waves, clock.at(index)))
        return _on_anatomy(result, Overlaid(phase, [*overlays.rotor_tracks(waves), *rings], legend))
    glow = wave.glowing(wave.wave_at(result, waves, frame))
    scaled = Picture(glow, None, wave.COLOUR_MAP, (0, 1), "Signal (0 at rest, 1 at the peak)")
    return _on_anatomy(
        result, Overlaid(scaled, [edge, *rings], "The wave, inside the blue outline of the tissue.")
    )


def map_scene(result: Result, name: str, shown: TissueMap) -> Overlaid:
    lines, words = overlays.map_overlay(result, name, shown)
    regions = "".join(f" {region}: {shown.describe(mask)}." for region, mask in tables.named_regions(result))
    legend = f"{shown.label}: {shown.describe()}.{regions} {words}".strip()
    return _on_anatomy(result, Overlaid(shown.picture() if shown.quartiles else None, lines, legend))


def motion_scene(result: Result, frame: int) -> Overlaid:
    if not (result.contraction and result.tissue is not None):
        return Overlaid(
            legend="No motion was found. Set “Tissue” under Advanced to Moving to measure it anyway."
        )
    field = result.contraction.field.at(result.in_movie(frame), result.movie.shape)
    arrows = overlays.arrows(np.where(result.tissue, field, np.nan), AUTOMATIC, _ARROW_ZOOM)
    return Overlaid(
        None, [arrows], "Left, as recorded, with arrows twice as long as the displacement. Right, steadied."
    )


def _on_anatomy(result: Result, scene: Overlaid) -> Overlaid:
    assert result.anatomy is not None
    bar, length = overlays.scale_bar(result.movie.shape, result.units.pixel_size, "#ffffff")
    anatomy = Picture(result.anatomy, limits=wave.anatomy_limits(result.anatomy))
    return replace(
        scene, lines=[*scene.lines, bar], legend=f"{scene.legend} The bar is {length}.", anatomy=anatomy
    )
