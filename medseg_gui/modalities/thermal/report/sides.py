"""Left against right, for the screen and the report alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.figure import USER, Figure, Line, Picture, picture_figure
from medseg_gui.core.regions import outline
from medseg_gui.core.report import Block, Metric, Notice, Table
from medseg_gui.modalities.thermal.report import figures
from medseg_gui.modalities.thermal.result import Result
from medseg_gui.modalities.thermal.sides.axis import mean_asymmetry
from medseg_gui.modalities.thermal.sides.pairing import WHOLE, Sides


def difference_picture(result: Result) -> Picture:
    if result.sides:
        reach = 1.5 * result.settings.limit  # One scale for every patient.
        return Picture(result.asymmetry, None, "diverging", (-reach, reach), "Above the other side (°C)")
    reach = max(0.5, *map(abs, display_limits(result.asymmetry, 1)))
    return Picture(result.asymmetry, None, "diverging", (-reach, reach), "Above the mirrored place (°C)")


def other_picture(result: Result, sides: Sides) -> Picture:
    return Picture(sides.pair.overlay.mirrored, None, result.settings.palette, figures.scale_limits(result))


def comparison_lines(result: Result, sides: Sides) -> list[Line]:
    lines = [Line(*outline(sides.pair.other_outline), USER, width=1)]
    lines += [Line(*figures.closed(region), "#404040", width=0.8) for region in result.compared_regions]
    if sides.spot:
        angles, radius = np.linspace(0, 2 * np.pi, 25), np.count_nonzero(sides.pair.part) ** 0.5 / 14
        x, y = sides.spot.place
        lines.append(Line(x + radius * np.cos(angles), y + radius * np.sin(angles), "#000000", width=2))
    return lines


def caption(result: Result) -> str:
    if not (sides := result.sides):
        mean = Metric("", mean_asymmetry(result.asymmetry), "°C", 2)
        return result.why_no_asymmetry or f"Mean difference between mirrored places: {mean.text}."
    text = f"Orange is the other side's outline (Dice {sides.pair.overlay.dice:.2f})."
    if not sides.spot:
        return text
    if round(sides.spot.difference, 1) == 0:
        return f"{text} Even the most distinct spot, in the ring, is no warmer than the other side."
    return f"{text} The ring marks the most distinct spot: {sides.spot.difference:+.1f} °C."


def sides_table(result: Result, sides: Sides) -> Table:
    names = (
        ("Picture's left", "Picture's right") if sides.pair.in_one_picture else ("This side", "Other side")
    )
    limit = result.settings.limit
    columns = ["Region", *(f"{name} °C" for name in names), "Difference °C", "Spot °C", "At the limit"]
    rows = [[c.name, c.this, c.other, c.difference, c.spot, c.reaches(limit)] for c in sides.contrasts]
    return Table("Left against right", columns, rows)


def metrics(result: Result) -> list[Metric]:
    if not (sides := result.sides):
        return []
    name = "Picture's left − right" if sides.pair.in_one_picture else "This side − other"
    return [
        Metric(name, sides.contrasts[0].difference, "°C", 2, "The mean over the places that both sides have.")
    ]


def notices(result: Result) -> Iterator[Notice]:
    if isinstance(result.pair, str):
        yield Notice(result.pair, "warning")
    limit = result.settings.limit
    if result.sides and (flagged := [each.name for each in result.sides.contrasts if each.reaches(limit)]):
        where = [name for name in flagged if name != WHOLE] or flagged
        yield Notice(f"The sides differ by {limit:g} °C or more: {', '.join(where)}.", "warning")


def values(result: Result) -> dict[str, Any] | None:
    if not (sides := result.sides):
        return None
    limit = result.settings.limit
    whole, *regions = (
        vars(each) | {"difference": each.difference, "flag": each.reaches(limit) or None}
        for each in sides.contrasts
    )
    return {"dice": sides.pair.overlay.dice, "whole": whole, "regions": regions, "spot": sides.spot}


def asymmetry_figure(result: Result) -> Figure:
    lines = comparison_lines(result, result.sides) if result.sides else figures.segment_lines(result.axis)
    edge = Line(*outline(result.body.mask), "muted", width=0.8)
    return picture_figure("Asymmetry", difference_picture(result), edge, *lines, caption=caption(result))


def blocks(result: Result) -> Iterator[Block]:
    if sides := result.sides:
        yield sides_table(result, sides)
        yield Notice(f"The limit is {result.settings.limit:g} °C. Spot is the difference inside the ring.")
    elif result.why_no_asymmetry and result.pair is None:
        yield Notice(result.why_no_asymmetry)
