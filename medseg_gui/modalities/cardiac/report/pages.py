"""The figures and tables of the PDF."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from medseg_gui.core.agreement import agreement_figure
from medseg_gui.core.figure import Line, Picture, Points, picture_figure
from medseg_gui.core.regions import outline
from medseg_gui.core.report import Block, Heading, Table
from medseg_gui.modalities.cardiac.measures.waves import BeatMaps, Waves
from medseg_gui.modalities.cardiac.published.comparison import comparison_blocks
from medseg_gui.modalities.cardiac.report import figures, overlays, tables, wave
from medseg_gui.modalities.cardiac.report.maps import TissueMap, on_tissue
from medseg_gui.modalities.cardiac.result import MaskTraces, Result

_SNAPSHOTS = 5


def pages(
    result: Result, traces: MaskTraces, maps: dict[str, TissueMap], beats: list[dict[str, Any]]
) -> Iterator[Block]:
    waves = result.waves
    if waves and waves.beats:
        yield from _snapshots(result, waves, waves.beats)
        yield figures.signal_figure(
            result, waves, figures.signal_lines(result, waves), "Mean signal, upright"
        )
    else:
        yield figures.mean_figure(result, traces, "Mean inside the mask")
    for name, shown in maps.items():
        if shown.quartiles and (name not in ("alternans", "amplitude_alternans") or _alternates(result)):
            yield figures.map_figure(result, name, shown)
    if waves and waves.beats and waves.beats.rotors:
        yield _phase_figure(result, waves, waves.beats)
    if any(shown.quartiles for shown in maps.values()):
        yield from tables.readable_statistics(result, maps)
    if waves and waves.beats:
        yield from beat_blocks(result, waves, waves.beats, beats)
    yield Heading("Tissue")
    yield from _mask_figures(result, traces)
    if result.comparison:
        yield Heading("Comparison of the published methods")
        yield from comparison_blocks(result.movie, result.comparison)


def beat_blocks(result: Result, waves: Waves, beats: BeatMaps, rows: list[dict[str, Any]]) -> Iterator[Block]:
    yield tables.readable_beats(result, waves, rows)
    if axes := beats.anisotropy:
        unit = result.units.velocity
        speeds = [speed * waves.binning * unit.factor for speed in (axes.along, axes.across)]
        headings = [f"Along ({unit.name})", f"Across ({unit.name})", "Ratio", "Direction (° from x)"]
        yield Table(
            "Velocity along the fastest direction",
            headings,
            [[*speeds, axes.along / axes.across, round(axes.direction) % 180]],
        )
    if restitution := figures.restitution_figure({"": rows}, result.settings.level, result.units.time.name):
        rests = restitution.layers[0].x if isinstance(restitution.layers[0], Points) else ()
        if np.ptp(rests) > 0.1 * np.mean(rests):  # Even pacing gives one point many times over.
            yield restitution


def _alternates(result: Result) -> bool:
    beats = result.waves.beats if result.waves else None
    return bool(beats and beats.alternans and beats.alternans.present)


def _snapshots(result: Result, waves: Waves, beats: BeatMaps) -> Iterator[Block]:
    """One beat on its way across the tissue."""
    assert result.anatomy is not None
    series, time = beats.series, result.units.time
    beat = int((np.isfinite(series.activations).sum(axis=1) * (1 + beats.chosen)).argmax())
    anatomy = Picture(result.anatomy, limits=wave.anatomy_limits(result.anatomy))
    first, last = np.nanpercentile(series.activations[beat], [3, 97]).tolist()
    for moment in np.linspace(first, last, _SNAPSHOTS):
        frame = round(moment) + result.start
        glow = Picture(wave.glowing(wave.wave_at(result, waves, frame)))
        yield picture_figure(
            f"Wave at {frame * time.factor:.0f} {time.name}", anatomy, glow, columns=_SNAPSHOTS, axes=False
        )


def _phase_figure(result: Result, waves: Waves, beats: BeatMaps) -> Block:
    longest = max(beats.rotors, key=lambda rotor: len(rotor.frames))
    frame, clock = int(np.median(longest.frames)), beats.series.clock(waves.signals.places)
    assert clock
    marks = overlays.rotor_marks(waves, frame, max(result.movie.shape) / 25)
    caption = (
        f"Tracks of singularities: {len(beats.rotors)}. Rings mark them in frame {frame + result.start + 1}."
    )
    picture = overlays.phase_picture(on_tissue(result, waves, clock.at(frame)))
    return figures.scaled_figure(
        "Phase", picture, result.units.pixel_size, *overlays.rotor_tracks(waves), *marks, caption=caption
    )


def _mask_figures(result: Result, traces: MaskTraces) -> Iterator[Block]:
    movie, masks, size = result.movie, result.masks, result.units.pixel_size

    def picture(frame: int) -> Picture:
        return Picture(movie.read(frame), scale="Intensity (counts)")

    furthest = int(np.abs(traces.area - traces.area[0]).argmax()) or len(movie) // 2
    for frame in (0, furthest) if result.is_moving else (0,):
        title = f"Tissue in frame {frame + result.start + 1}"
        yield figures.scaled_figure(title, picture(frame), size, Line(*outline(masks.at(frame))))
    if masks.segmenter.discounts and not result.is_moving:
        labels = Picture(overlays.confident_picture(masks.segmenter.confident(0)))
        caption = "Green is tissue, pink is background."
        yield figures.scaled_figure("Training pixels", picture(0), size, labels, caption=caption)
    if result.reference:
        frame = result.reference.nearest(result.start)
        shown, theirs = picture(result.in_movie(frame)), result.reference.masks[frame]
        yield agreement_figure(f"Agreement in frame {frame + 1}", shown, result.mask_at(frame), theirs)
    if travel := figures.displacement_figure(result, "Mean displacement"):
        yield travel
    if np.ptp(traces.area):
        yield figures.area_figure(result, traces, "Tissue area")
