"""The answer in a few numbers, and what to bear in mind."""

from collections.abc import Iterator, Sequence

import numpy as np

from medseg_gui.core.report import Metric, Notice, Summary, format_cell
from medseg_gui.modalities.cardiac.measures.rhythm import median_of, premature_beats
from medseg_gui.modalities.cardiac.measures.waves import BeatMaps, Waves
from medseg_gui.modalities.cardiac.report.maps import TissueMap, duration_label, has_durations, maps_of
from medseg_gui.modalities.cardiac.report.tables import unrecovered_beats
from medseg_gui.modalities.cardiac.result import Result
from medseg_gui.modalities.cardiac.selection import runs_of

_WORTH_SAYING = 0.03  # Of the tissue, left blank.
_MOST_LISTED = 6


def summarise(result: Result) -> Summary:
    maps = maps_of(result)
    agreement = result.reference.agreement.metrics() if result.reference else ()
    automatic = _automatic_values(result)
    lacking = [name for name in ("fps", "pixel_size") if name not in automatic]
    return Summary(
        list(_metrics(result, maps)), agreement, list(_notices(result)), automatic, lacking=lacking
    )


def _automatic_values(result: Result) -> dict[str, float]:
    recording, segmenter = result.recording, result.masks.segmenter
    values = {"window": segmenter.window, "fps": recording.fps, "pixel_size": recording.pixel_size}
    if segmenter.discounts:
        values["background_discount"] = segmenter.discounts[1]
    if result.waves:
        values |= {"spatial_smoothing": result.waves.spatial_smoothing, "drift": result.waves.signals.drift}
    return {name: value for name, value in values.items() if value is not None}


def direction(waves: Waves) -> str:
    return "up" if waves.signals.sign > 0 else "down"


def rhythm_of(result: Result, beats: BeatMaps) -> list[str]:
    """Each departure from an even rhythm, by name."""
    series, found = beats.series, []
    if series.is_reentrant:
        return ["re-entry"]
    if series.block.beats:
        found.append("2:1 block" if series.block.is_two_to_one else "regional block")
    if beats.alternans and beats.alternans.present and has_durations(result):
        found.append("discordant alternans" if beats.alternans.is_discordant else "alternans")
    if early := premature_beats(series.cycles):
        found.append("premature beat" if len(early) == 1 else "premature beats")
    if not found and len(series) > 2 and np.nanmax(series.cycles) > 1.15 * np.nanmin(series.cycles):
        found.append("irregular")
    return found


def _metrics(result: Result, maps: dict[str, TissueMap]) -> Iterator[Metric]:
    waves, masks = result.waves, result.masks
    if result.traces is None and waves is None:
        yield Metric(duration_label(result), None)
    elif waves and waves.beats:
        yield from _wave_metrics(result, waves.beats, maps)
    if (travel := maps.get("displacement")) and travel.quartiles:
        largest = float(np.nanpercentile(travel.values, 99))
        yield Metric("Contraction", largest, "px", 1, "How far the tissue that moves most is displaced.")
    area = float(result.traces.area.mean() if result.traces else masks.at(int(masks.ready.argmax())).sum())
    yield Metric(
        "Tissue", 100 * area / result.movie.pixels, "% of the field", help="The mean over all frames."
    )
    yield Metric("Area", area, "px", 0)
    if size := result.units.pixel_size:
        yield Metric("Area to scale", area * (size / 1000) ** 2, "mm²", 2)
    state = (
        "Moving, compensated"
        if result.is_compensated and waves
        else "Moving"
        if result.is_moving
        else "Still"
    )
    yield Metric("Motion", state if result.settings.motion == "auto" else f"{state} (set by you)")
    if waves and waves.beats:
        yield Metric("Signal", f"Points {direction(waves)}", help="Switch it under Maps.")
    elif result.traces:
        yield Metric("Beats", 0 if waves else None)


def _wave_metrics(result: Result, beats: BeatMaps, maps: dict[str, TissueMap]) -> Iterator[Metric]:
    def median(name: str) -> Iterator[Metric]:
        if (shown := maps.get(name)) and shown.quartiles:
            help = f"The median, with the middle half of the values: {shown.describe()}."
            yield Metric(shown.label, shown.median, shown.unit.name, shown.unit.digits, help)

    time = result.units.time
    if (duration := maps.get("duration")) and duration.quartiles:
        yield from median("duration")
        low, _, high = (format_cell(each, 1) for each in duration.quartiles)
        yield Metric("Middle half", f"{low} to {high}", time.name, help="Where half of the durations lie.")
    yield Metric("Beats", len(beats.series))
    if len(beats.series) > 1:
        yield Metric(
            "Cycle length", median_of(beats.series.cycles) * time.factor, time.name, help="The median."
        )
    if len(beats.series) > 2:
        yield Metric("Rhythm", ", ".join(rhythm_of(result, beats) or ["regular"]).capitalize())
    yield from median("velocity")
    # A train with an extra stimulus has no one rate.
    if beats.series.is_reentrant or not premature_beats(beats.series.cycles):
        yield from median("frequency")
    yield from median("delay")


def _notices(result: Result) -> Iterator[Notice]:
    yield from (*result.recording.notices, *result.masks.segmenter.notices)
    if (channels := len(result.recording.channels)) > 1:
        yield Notice(
            f"This is channel {result.settings.chosen_channel} of {channels}. Choose under Recording."
        )
    if bad := runs_of(result.selection.bad):
        runs = [f"{run.start + 1}–{run.stop}" if len(run) > 1 else f"{run.stop}" for run in bad]
        yield Notice(f"Unlit or flashed frames are left out: {_listed(runs)}.")
    if result.is_bright_field:
        yield Notice(
            "The tissue is darker than its background, as in transmitted light: only its motion is mapped."
        )
    elif not has_durations(result):
        yield Notice("Durations are withheld: the tissue moves, and “Compensate motion” is off.")
    if result.waves:
        yield from _wave_notices(result, result.waves)
    if not result.units.fps:
        yield Notice(
            "The file gives no frame rate, so times are in frames. Set “Frame rate” under Recording."
        )


def _wave_notices(result: Result, waves: Waves) -> Iterator[Notice]:
    weak, lost = np.mean(~waves.usable & ~waves.lost), waves.lost.mean()
    if weak > _WORTH_SAYING:
        yield Notice(f"{weak:.0%} of the tissue has too little signal, and is blank in the maps.")
    if lost > _WORTH_SAYING:
        yield Notice(
            f"In {lost:.0%} of the tissue motion could not be taken out, so the maps are blank there."
        )
    if waves.binning > 1 and result.traces:
        yield Notice(f"The maps of this large movie are measured in bins {waves.binning} pixels wide.")
    if not (beats := waves.beats):
        yield Notice("No complete beat was found, so there are no activation times or durations.")
        return
    series, wanted = beats.series, result.settings.beat
    if wanted and wanted > len(series):
        yield Notice(f"There is no beat {wanted}: {len(series)} were found.", "warning")
    if series.block.beats:
        text = f"Block: up to {series.block.area:.0%} of the tissue misses {_beats(series.block.beats)}."
        yield Notice(text, "warning")
    if has_durations(result) and (late := unrecovered_beats(beats)):
        text = f"Not recovered to {result.settings.level} % before the next beat: {_beats(late)}."
        yield Notice(f"{text} A lower “Duration level” may give a duration.", "warning")
    if not wanted and not series.usual_path.all():
        others = np.flatnonzero(~series.usual_path).tolist()
        yield Notice(f"The mean activation leaves out {_beats(others)}, for taking another path.")
    if np.mean(waves.usable & np.isnan(waves.frequency)) > 0.5:
        yield Notice("There is no dominant frequency where the beats are too few or too uneven to have one.")
    if series.is_reentrant:
        yield Notice("A wave returns to where it has been. Each turn counts as a beat.")
    if delay := result.delay:
        yield Notice(f"Channel {delay.voltage_channel} rises first, and is taken for the voltage.")


def _beats(numbers: Sequence[int]) -> str:
    return f"{'beat' if len(numbers) == 1 else 'beats'} {_listed([str(number + 1) for number in numbers])}"


def _listed(items: Sequence[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
