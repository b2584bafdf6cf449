"""A recording's curves and recovery times, for the screen and the report alike."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, cycle
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AUTOMATIC, Axis, Figure, Layer, Line, Points
from medseg_gui.core.report import Block, Metric, Notice, Table
from medseg_gui.modalities.thermal.result import Result
from medseg_gui.modalities.thermal.sequence.playback import Rewarming
from medseg_gui.modalities.thermal.settings import REGION_COLOURS

_TOWARDS = {"before": "the level before cooling", "final": "the final level", None: ""}
_FEW_FRAMES = 30  # Up to so many are marked one by one.


def places(rewarming: Rewarming) -> Array:
    """Each frame's on the axis of the curves."""
    count = len(rewarming.curves["Body"])
    return np.arange(1, count + 1) if rewarming.seconds is None else rewarming.seconds


def curves_figure(rewarming: Rewarming) -> Figure:
    x, layers = places(rewarming), list[Layer]()
    colours = chain([AUTOMATIC], cycle(REGION_COLOURS))
    for (name, curve), colour in zip(rewarming.curves.items(), colours, strict=False):
        layers.append(Line(x, curve, colour, name))
        if len(x) <= _FEW_FRAMES:
            layers.append(Points(x, curve, colour))
    along = Axis("Frame") if rewarming.seconds is None else Axis("Time", "s")
    return Figure("Rewarming", along, Axis("Mean", "°C"), layers)


def recovery_table(rewarming: Rewarming) -> Table:
    columns = ["Region", "Coldest °C", "Target °C", "50 % after s", "63 % after s", "Rate °C/min", "Remark"]
    rows = [
        [name, r.coldest, r.target, r.t50, r.t63, r.rate, r.reason or f"towards {_TOWARDS[r.towards]}"]
        for name, r in rewarming.recoveries.items()
    ]
    return Table("Recovery", columns, rows, 1)


def curves_table(rewarming: Rewarming) -> Table:
    means = np.array(list(rewarming.curves.values())).T.tolist()
    seconds = [None] * len(means) if rewarming.seconds is None else rewarming.seconds.tolist()
    rows = [[number + 1, seconds[number], *row] for number, row in enumerate(means)]
    return Table("Curves", ["Frame", "Seconds", *(f"{name} (°C)" for name in rewarming.curves)], rows)


def metrics(result: Result) -> list[Metric]:
    if not (frames := result.thermogram.frames):
        return []
    found = [
        Metric(
            "Frame", f"{result.frame + 1:,} of {frames.count:,}", help="The one that these numbers are of."
        )
    ]
    if result.rewarming:
        body = result.rewarming.recoveries["Body"]
        found += [
            Metric(f"Body {share} % recovered", time, "s", 0, body.reason or "From its coldest.")
            for share, time in ((50, body.t50), (63, body.t63))
        ]
        found += [Metric("Why no time", body.reason)] if body.reason else []
    return found


def notices(result: Result) -> Iterator[Notice]:
    if not (result.playback and result.rewarming):
        return
    track = result.playback.track
    if result.rewarming.seconds is None:
        yield Notice(
            "The file has no clock, so there are no recovery times. Set “Frame interval”.", "warning"
        )
    if unsound := np.count_nonzero(~track.sound):
        yield Notice(f"Left out of the curves, as the whole picture jumps: {unsound:,} of the frames.")
    if lost := np.count_nonzero(track.sound & ~track.followed):
        yield Notice(
            f"The body was lost in {lost:,} of the frames. Regions on it have no value there.", "warning"
        )


def values(result: Result) -> dict[str, Any]:
    frames, rewarming = result.thermogram.frames, result.rewarming
    return {
        "frames": frames.count if frames else 1,
        "frame": result.frame + 1,
        "duration": rewarming.seconds[-1] if rewarming and rewarming.seconds is not None else None,
        "recovery": rewarming
        and [{"name": name, **asdict(each)} for name, each in rewarming.recoveries.items()],
    }


def blocks(result: Result) -> list[Block]:
    return [curves_figure(result.rewarming), recovery_table(result.rewarming)] if result.rewarming else []
