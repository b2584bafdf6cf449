"""A shipped or a saved template as regions on one body mask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import msgspec
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.regions import Point, Region, as_points, rasterise
from medseg_gui.core.store import Store
from medseg_gui.modalities.thermal.measures.anatomy import kind_of, main_parts
from medseg_gui.modalities.thermal.recognition import TEMPLATE_KIND
from medseg_gui.modalities.thermal.settings import Template
from medseg_gui.modalities.thermal.sides.alignment import align
from medseg_gui.modalities.thermal.sides.comparison import LEAST_DICE
from medseg_gui.modalities.thermal.templates.zones import hand_zones, infant_zones, sole_zones
from medseg_gui.modalities.thermal.thermogram import LONGEST_SIDE

STORE = Store("thermal template", "outline", 1, 8, indent=1)
_ZONES = {"sole": sole_zones, "hand": hand_zones, "infant": infant_zones}
_MARGIN = 2  # Pixels by which a zone's outline clears the skin, so that it needs few corners.


@dataclass(frozen=True)
class SavedTemplate:
    outline: tuple[Point, ...]
    """Of the body that the regions were drawn on."""
    regions: tuple[Region, ...]

    def save(self, path: Path) -> None:
        STORE.write(path, {"kind": TEMPLATE_KIND, **vars(self)})


def template_of(body: Array, regions: Sequence[Region]) -> SavedTemplate:
    """Where there are two limbs, it is of the one that holds more of the regions."""
    held = []
    for part in main_parts(body):
        inside = [replace(r, frame=0) for r in regions if (rasterise(r.polygon, body.shape) & part).any()]
        held.append(SavedTemplate(polygon_of(part), tuple(inside)))
    if not any(each.regions for each in held):
        raise UserError("Draw at least one region on the body first.")
    return max(held, key=lambda each: len(each.regions))


def read_template(path: Path) -> SavedTemplate:
    with STORE.reading(path) as stored:
        template = msgspec.convert(stored, SavedTemplate)
        if (
            len(template.outline) < 3
            or not 0 <= np.min(template.outline) < np.max(template.outline) <= LONGEST_SIDE
        ):
            raise ValueError
        return template


def fit_shipped(template: Template, body: Array) -> tuple[Region, ...]:
    """Empty where the body is not what the template is for."""
    return _on_each_part(body, lambda part: zones_on(template, part, body))


def zones_on(template: Template, part: Array, body: Array) -> list[Region]:
    if template == "none" or kind_of(part) != ("other" if template == "infant" else template):
        return []
    regions, reach = [], np.ones((2 * _MARGIN + 1,) * 2, np.uint8)
    for name, zone in _ZONES[template](part).items():
        if zone.any():
            with_margin = zone | (cv2.dilate(zone.view(np.uint8), reach).view(bool) & ~body)
            regions.append(Region(polygon_of(with_margin), "measure", name=name, form="zone"))
    return regions


def fit_saved(template: SavedTemplate, body: Array) -> tuple[Region, ...]:
    width, height = np.max(template.outline, axis=0).astype(int) + 8
    drawn_on = rasterise(template.outline, (height, width)).copy()

    def carried(part: Array) -> list[Region]:
        laid = max(
            (align(drawn_on, part, mirrored) for mirrored in (False, True)), key=lambda each: each.dice
        )
        if laid.dice < LEAST_DICE:
            return []
        return [
            replace(each, points=as_points(laid.carry(np.array(each.points)))) for each in template.regions
        ]

    return _on_each_part(body, carried)


def polygon_of(mask: Array) -> tuple[Point, ...]:
    """The outline of its largest piece, with few enough corners to edit."""
    fine = np.repeat(
        np.repeat(mask.view(np.uint8), 2, axis=0), 2, axis=1
    )  # Contours run through pixel centres.
    contour = max(cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    corners = cv2.approxPolyDP(contour, max(1.5, cv2.contourArea(contour) ** 0.5 / 60), True)
    return as_points((corners if len(corners) > 2 else contour)[:, 0] / 2 + 0.25)


def _on_each_part(body: Array, fit: Callable[[Array], list[Region]]) -> tuple[Region, ...]:
    fitted = [regions for part in main_parts(body)[:2] if (regions := fit(part))]
    if len(fitted) == 1:
        return tuple(fitted[0])
    return tuple(
        replace(region, name=f"{region.name}, picture's {side}")
        for side, regions in zip(("left", "right"), fitted, strict=False)
        for region in regions
    )
