"""What is drawn over a picture: isochrones, arrows, a scale bar, rotors and the wave itself."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import AGREED, DISPUTED, Line, Picture
from medseg_gui.modalities.cardiac.measures.waves import Waves
from medseg_gui.modalities.cardiac.report.maps import TissueMap, on_tissue
from medseg_gui.modalities.cardiac.result import Result

CONFIDENT_TISSUE, CONFIDENT_BACKGROUND = AGREED, DISPUTED
_ISOCHRONES = 12
_ARROWS = 16  # Along the longer side.


def confident_picture(labels: Array) -> Array:
    return tint((labels > 0, CONFIDENT_TISSUE), (labels < 0, CONFIDENT_BACKGROUND), opacity=0.5)


def phase_picture(phase: Array) -> Picture:
    return Picture(phase, None, "twilight", (-np.pi, np.pi), "Phase (radians)")


def round_number(about: float) -> float:
    """The nearest of 1, 2, 5, 10 and so on."""
    candidates = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(max(about, 1e-9)))
    return float(candidates[np.abs(np.log(candidates / max(about, 1e-9))).argmin()])


def map_overlay(result: Result, name: str, shown: TissueMap) -> tuple[list[Line], str]:
    """The lines that belong on a map, and the words for them."""
    waves = result.waves
    if name == "displacement" and result.contraction:
        field = np.where(np.isfinite(shown.values), result.contraction.largest, np.nan)
        return [arrows(field, "#ffffff")], "Arrows show its direction."
    if not (waves and waves.beats and shown.quartiles):
        return [], ""
    if name == "activation":
        step = max(round_number(shown.limits[1] / _ISOCHRONES), round_number(shown.unit.factor / 2))
        grid = waves.signals.on_grid(waves.beats.activation * shown.unit.factor)
        apart = "frame" if (step, shown.unit.name) == (1, "frames") else f"{step:g} {shown.unit.name}"
        return [isochrones(grid, step, waves.binning), *rotor_tracks(waves)], f"Isochrones every {apart}."
    if name == "velocity":
        field = on_tissue(result, waves, waves.beats.velocity)
        return [arrows(field / np.hypot(*field), "#ffffff")], "Arrows show its direction."
    return [], ""


def isochrones(times: Array, step: float, binning: int) -> Line:
    """Marching squares for all levels at once. A square that a seam or a line of block crosses gets none."""
    corners = np.stack([times[:-1, :-1], times[:-1, 1:], times[1:, 1:], times[1:, :-1]], axis=-1) / step
    low, high = np.floor(corners.min(axis=-1)), np.floor(corners.max(axis=-1))
    row, column = np.nonzero((high > low) & (high - low <= 2))
    start = corners[row, column] - high[row, column, None]
    end = np.roll(start, -1, axis=1)
    edges = np.argsort((start < 0) == (end < 0), axis=1, kind="stable")[:, :2]
    start, end = np.take_along_axis(start, edges, 1), np.take_along_axis(end, edges, 1)
    around = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]])
    offsets = around[:, edges] + start / (start - end) * np.diff(around)[:, edges]
    x, y = (offsets + np.stack([column, row])[..., None] + 0.5) * binning
    return Line(_broken(x), _broken(y), "#202020", width=0.8)


def arrows(field: Array, colour: str, scale: float | None = None) -> Line:
    """From (2, height, width). Without a scale, the longest nearly reaches the next."""
    spacing = max(2, max(field.shape[1:]) // _ARROWS)
    sample = field[:, spacing // 2 :: spacing, spacing // 2 :: spacing]
    row, column = np.nonzero(np.isfinite(sample[0]))
    shaft = sample[0, row, column] + 1j * sample[1, row, column]
    shaft *= scale or 0.75 * spacing / np.abs(shaft).max(initial=1e-9)
    tail = (column + 1j * row) * spacing + (spacing // 2 + 0.5) * (1 + 1j)
    tip, barb = tail + shaft, 0.35 * np.exp(2.7j)
    points = np.stack([tail, tip, tip + shaft * barb, tip, tip + shaft * barb.conjugate()], axis=1)
    return Line(_broken(points.real), _broken(points.imag), colour, width=1)


def rotor_tracks(waves: Waves) -> list[Line]:
    rotors = waves.beats.rotors if waves.beats else []
    points = np.concatenate([np.empty((0, 2)), *(np.r_[each.points, [[np.nan] * 2]] for each in rotors)])
    x, y = (points * waves.binning).T
    return [Line(x, y, "#ffffff", width=2)] if rotors else []


def rotor_marks(waves: Waves, frame: int, radius: float) -> list[Line]:
    """A ring around each singularity in this frame of the movie."""
    ring = radius * np.exp(1j * np.linspace(0, 2 * np.pi, 17))
    centres = [
        [np.interp(frame, rotor.frames, each) * waves.binning for each in rotor.points.T]
        for rotor in (waves.beats.rotors if waves.beats else ())
        if rotor.frames[0] <= frame <= rotor.frames[-1]
    ]
    return [Line(x + ring.real, y + ring.imag, "#00e5a0", width=2) for x, y in centres]


def scale_bar(shape: tuple[int, ...], pixel_size: float | None, colour: str) -> tuple[Line, str]:
    """At the lower left, with its length in words."""
    length = round_number(shape[1] / 6 * (pixel_size or 1))
    words = (
        f"{length:g} px"
        if not pixel_size
        else f"{length / 1000:g} mm"
        if length >= 1000
        else f"{length:g} µm"
    )
    left, level = 0.04 * shape[1], 0.96 * shape[0]
    return Line([left, left + length / (pixel_size or 1)], [level, level], colour, width=3), words


def _broken(runs: Array) -> Array:
    """Each row as a line of its own."""
    return np.concatenate([runs, np.full((len(runs), 1), np.nan)], axis=1).ravel()
