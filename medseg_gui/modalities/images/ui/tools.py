"""The tools above the picture."""

from collections.abc import Sequence
from dataclasses import dataclass

from medseg_gui.core.regions import Form, Point, Region, box_corners
from medseg_gui.widgets.editing.shape_editor import Tool
from medseg_gui.widgets.forms.scale_dialog import SCALE_HINT, SCALE_ICON


@dataclass(frozen=True)
class ImageTool:
    icon: str
    hint: str
    gesture: Tool | None


TOOLS = {
    "Pick": ImageTool(
        "cursor-default-click-outline",
        "Click to add, right-click to remove. Shift and the wheel resize.",
        None,
    ),
    "Box": ImageTool("selection-drag", "Drag a box around the thing to outline.", "span"),
    "Inside": ImageTool("pencil-plus-outline", "Scribble over what belongs to the object.", "stroke"),
    "Outside": ImageTool(
        "pencil-minus-outline", "Scribble over what does not belong to the object.", "stroke"
    ),
    "Polygon": ImageTool(
        "shape-polygon-plus", "Click corners or drag freehand. Double-click closes.", "corners"
    ),
    "Ellipse": ImageTool("ellipse-outline", "Drag from corner to corner.", "span"),
    "Brush": ImageTool("brush", "Paint the object. Shift and the wheel set the width.", "stroke"),
    "Ruler": ImageTool("ruler", "Drag along what you want to measure.", "span"),
    "Angle": ImageTool("angle-acute", "Click one end, the corner, then the other end.", "corners"),
    "Scale": ImageTool(SCALE_ICON, SCALE_HINT, "span"),
    "Window": ImageTool(
        "contrast-circle", "Drag right for a wider window, down for a darker picture.", "span"
    ),
}
BY_HAND = ("Polygon", "Ellipse", "Brush")


def spanned(ends: Sequence[Point], form: Form) -> tuple[Point, ...]:
    """The closed outline of a box or an ellipse between two corners."""
    corners = Region(box_corners(ends[0], ends[-1]), form=form).polygon
    return (*corners, corners[0])
