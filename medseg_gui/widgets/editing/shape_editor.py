"""Draws, picks and reshapes outlines, on pictures and on plots alike.

It only reports what the user did. Its owner decides, and calls `show_shapes`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QPainter

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point
from medseg_gui.widgets.commands import Direction, Drawing, Keys, Selection
from medseg_gui.widgets.editing.shapes import REACH, Shape, edge_near, handle_near, paint_shape, shape_at

HINT = "Click the corners or drag freehand. Double-click or Enter closes; Escape cancels."
KEY_STEP = 8
"""Screen pixels by which an arrow key moves a point."""
_LEAST_DRAG = 3  # Screen pixels. A shorter drag is a click.
_FREEHAND_CORNERS = 8  # A first stroke that leaves this many corners is a whole shape.

Tool = Literal["corners", "span", "stroke"]
"""A polygon by clicks or freehand; the two ends of a drag; or every point of one drag."""
Preview = Callable[[Sequence[Point]], Sequence[ArrayLike]]
"""The lines that show what the points sketched so far will become."""


class Surface(Protocol):
    """What the editor is laid over."""

    def to_screen(self, points: Array) -> Array: ...

    def to_data(self, position: QPointF) -> Point: ...

    def middle(self) -> QPointF: ...

    def redraw(self) -> None: ...


@dataclass(eq=False)
class Drag:
    """One drag, which is one step to undo."""

    index: int
    shape: Shape
    """As it was when the drag began."""
    handle: int | None
    """None moves the whole shape."""
    start: Point
    at: Point
    moved: bool = False

    @property
    def points(self) -> tuple[Point, ...]:
        across, down = self.at[0] - self.start[0], self.at[1] - self.start[1]
        return tuple(
            (x + across, y + down) if self.handle in (None, index) else (x, y)
            for index, (x, y) in enumerate(self.shape.points)
        )


@dataclass
class _Sketch:
    tool: Tool
    tip: Point
    preview: Preview | None
    points: list[Point] = field(default_factory=list)
    first_stroke: bool = True


class ShapeEditor(QObject):
    """Drag a handle or the selected shape; a double click adds a corner, and a right click removes one."""

    drawn = Signal(object)
    """The points. The tool stays in hand until `stop_drawing`."""
    drawing_ended = Signal()
    picked = Signal(int)
    """A shape's index, or −1 for none."""
    opened = Signal(int)
    removed = Signal(int)
    dragged = Signal(object)
    dropped = Signal(bool)
    """A drag has ended, and whether it counts."""
    corner_added = Signal(int, int, object)
    """The shape, the corner that the new one follows, and its place."""
    corner_removed = Signal(int, int)

    def __init__(self, surface: Surface, parent: QObject, on_picture: bool) -> None:
        """On a picture every shape is painted, with a shadow, and a drag from inside one pans until it is
        selected. A plot paints its shapes itself, so only the selected one is painted here."""
        super().__init__(parent)
        self._surface, self._on_picture = surface, on_picture
        self.shapes: list[Shape] = []
        self.selected = -1
        self.edges_only = False
        """Turn it on where a click inside a shape means something else."""
        self._sketch: _Sketch | None = None
        self._drag: Drag | None = None

    @property
    def drawing(self) -> bool:
        return self._sketch is not None

    @property
    def sketched(self) -> Sequence[Point]:
        return self._sketch.points if self._sketch else ()

    def show_shapes(self, shapes: Sequence[Shape]) -> None:
        self.shapes = list(shapes)
        self.select(self.selected if self.selected < len(shapes) else -1)

    def select(self, index: int) -> None:
        self.selected = index
        self._drag = self._drag if index >= 0 else None
        self._surface.redraw()

    def start_drawing(self, tool: Tool = "corners", preview: Preview | None = None) -> None:
        self._sketch = _Sketch(tool, self._surface.to_data(self._surface.middle()), preview)
        self._surface.redraw()

    def stop_drawing(self) -> None:
        if self._sketch:
            self._sketch = None
            self._surface.redraw()
            self.drawing_ended.emit()

    def paint(self, painter: QPainter) -> None:
        """In screen coordinates."""
        for index, shape in enumerate(self.shapes):
            if self._on_picture or index == self.selected:
                handles = self._screen(shape.points if index == self.selected else ())
                paint_shape(painter, self._screen(shape.traced), handles, shape, self._on_picture)
        if (sketch := self._sketch) and (sketch.points or self._on_picture):
            points = [*sketch.points, sketch.tip]
            handles = self._screen(points if sketch.tool == "corners" else ())
            for line in sketch.preview(points) if sketch.preview else [points]:
                paint_shape(painter, self._screen(line), handles, Shape(()), self._on_picture)

    def press(self, position: QPointF, button: Qt.MouseButton) -> bool:
        """Like the other handlers, it returns whether it used the event."""
        if button != Qt.MouseButton.LeftButton:
            return False
        at = self._surface.to_data(position)
        if self._sketch:
            self._place(self._sketch, at)
            return True
        if self._handle_near(position) is None:
            index, was_selected = self._shape_at(position), self.selected
            self.select(index)
            self.picked.emit(index)
            if self.selected < 0:
                return False
            if self._on_picture and index != was_selected and self._edge_near(position) is None:
                return False
        self._drag = Drag(self.selected, self.shapes[self.selected], self._handle_near(position), at, at)
        return True

    def move(self, position: QPointF, pressed: bool) -> bool:
        at = self._surface.to_data(position)
        if sketch := self._sketch:
            spacing = {"corners": 1.5 * REACH, "stroke": _LEAST_DRAG, "span": np.inf}[sketch.tool]
            if pressed and sketch.points and self._distance(sketch.points[-1], position) > spacing:
                sketch.points.append(at)
            sketch.tip = at
            self._surface.redraw()
            return bool(sketch.points)
        if drag := self._drag:
            drag.at, drag.moved = at, drag.moved or self._distance(drag.start, position) >= _LEAST_DRAG
            if drag.moved:
                self.dragged.emit(drag)
        return drag is not None

    def release(self, position: QPointF) -> bool:
        drag, sketch, self._drag = self._drag, self._sketch, None
        if drag and drag.moved:
            self.dropped.emit(True)
        if not (sketch and sketch.points):
            return drag is not None
        if sketch.tool != "corners":
            has_moved = self._distance(sketch.points[-1], position) >= 1
            self._finish(
                sketch, [self._surface.to_data(position)] if has_moved or sketch.tool == "span" else []
            )
        elif sketch.first_stroke and len(sketch.points) >= _FREEHAND_CORNERS:
            self._finish(sketch)
        else:
            sketch.first_stroke = False
        return True

    def double_click(self, position: QPointF) -> bool:
        if self._sketch:
            self._finish(self._sketch)
            return self._sketch is None or self._sketch.tool == "corners"
        if (edge := self._edge_near(position)) is not None and self.shapes[self.selected].is_polygon:
            if self._handle_near(position) is None:
                self.corner_added.emit(self.selected, edge, self._surface.to_data(position))
            return True
        if (index := self._shape_at(position)) >= 0:
            self.opened.emit(index)
        return index >= 0 and not self._on_picture

    def remove_corner(self, position: QPointF) -> bool:
        """What a right click does."""
        if (corner := self._handle_near(position)) is None:
            return False
        shape = self.shapes[self.selected]
        if removable := shape.is_polygon and len(shape.points) > 3:
            self.corner_removed.emit(self.selected, corner)
        return removable

    def keys(self) -> Keys:
        sketch = self._sketch
        if sketch and sketch.tool == "corners":
            return {
                **Drawing.MOVE_CORNER.does(lambda direction: self._move_tip(sketch, direction)),
                **Drawing.PLACE_CORNER.does(lambda: self._place(sketch, sketch.tip)),
                **Drawing.FINISH.does(lambda: self._finish(sketch)),
                **Selection.REMOVE.does(lambda: self._forget(sketch, 1)),
                **Selection.CANCEL.does(self.stop_drawing),
            }
        if sketch:
            return Selection.CANCEL.does(lambda: self._forget(sketch, len(sketch.points)), when=sketch.points)
        return {
            **Drawing.MOVE_SHAPE.does(self.nudge, when=self.selected >= 0),
            **Selection.REMOVE.does(self._remove, when=self.selected >= 0),
            **Selection.CANCEL.does(self._give_up, when=self._drag),
        }

    def nudge(self, direction: Direction, pixels: float = KEY_STEP) -> None:
        start = self._surface.to_data(self._surface.middle())
        at = self.stepped(start, direction, pixels)
        self.dragged.emit(Drag(self.selected, self.shapes[self.selected], None, start, at, True))
        self.dropped.emit(True)

    def stepped(self, point: Point, direction: Direction, pixels: float = KEY_STEP) -> Point:
        return self._surface.to_data(QPointF(*(self._screen([point])[0] + pixels * np.array(direction))))

    def _place(self, sketch: _Sketch, at: Point) -> None:
        if sketch.tool != "corners":
            sketch.points.clear()
        if (
            len(sketch.points) > 2
            and self._distance(sketch.points[0], QPointF(*self._screen([at])[0])) < REACH
        ):
            self._finish(sketch)
        else:
            sketch.points.append(at)
            sketch.tip = at
            self._surface.redraw()

    def _finish(self, sketch: _Sketch, last: Sequence[Point] = ()) -> None:
        points = (*sketch.points, *last)
        if len(set(points)) > (2 if sketch.tool == "corners" else 0):
            self._forget(sketch, len(points))
            sketch.first_stroke = True
            self.drawn.emit(points)

    def _forget(self, sketch: _Sketch, count: int) -> None:
        del sketch.points[-count:]
        self._surface.redraw()

    def _move_tip(self, sketch: _Sketch, direction: Direction) -> None:
        sketch.tip = self.stepped(sketch.tip, direction)
        self._surface.redraw()

    def _remove(self) -> None:
        index = self.selected
        self.select(-1)
        self.removed.emit(index)

    def _give_up(self) -> None:
        if drag := self._drag:
            drag.at, self._drag = drag.start, None
            self.dragged.emit(drag)
            self.dropped.emit(False)

    def _screen(self, points: ArrayLike) -> Array:
        return self._surface.to_screen(np.asarray(points, float).reshape(-1, 2))

    def _distance(self, point: Point, position: QPointF) -> float:
        return float(np.hypot(*(self._screen([point])[0] - (position.x(), position.y()))))

    def _handle_near(self, position: QPointF) -> int | None:
        return (
            handle_near(self._screen(self.shapes[self.selected].points), position)
            if self.selected >= 0
            else None
        )

    def _edge_near(self, position: QPointF) -> int | None:
        """Of the selected shape, as the corner at which it starts."""
        if self.selected < 0:
            return None
        shape = self.shapes[self.selected]
        piece = edge_near(self._screen(shape.traced), position)
        return None if piece is None else piece * len(shape.points) // (len(shape.traced) - 1)

    def _shape_at(self, position: QPointF) -> int:
        outlines = [self._screen(shape.traced) for shape in self.shapes]
        return shape_at(outlines, position, self.selected, self.edges_only)
