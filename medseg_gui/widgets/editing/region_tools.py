"""The drawing tools and the list of drawn regions, for any tab whose annotations are `Drawings`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, cycle
from typing import Any, Generic, TypeVar

import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QToolButton

from medseg_gui.core.figure import USER
from medseg_gui.core.regions import Drawings, Form, Point, Region, Role, box_corners, with_corner_at
from medseg_gui.widgets.commands import Keys
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.editing.shape_editor import HINT, Drag
from medseg_gui.widgets.editing.shapes import Shape
from medseg_gui.widgets.parts import STRETCH, IconButton, column, holder, icon, label, row, tooltip
from medseg_gui.widgets.view import Host

DrawingsT = TypeVar("DrawingsT", bound=Drawings)


@dataclass(frozen=True)
class RegionKind:
    title: str
    help: str
    icon: str
    role: Role
    inside: bool = True
    colour: str = USER
    form: Form = "polygon"

    @property
    def hint(self) -> str:
        return {"polygon": HINT, "spot": "Click the place."}.get(self.form, "Drag from corner to corner.")


REFERENCE = RegionKind(
    "Outline", "Draw your own outline, to compare with the automatic one.", "vector-polygon", "reference"
)
ADD = RegionKind("Add", "Draw an area to add to the mask.", "shape-polygon-plus", "correction")
REMOVE = RegionKind("Remove", "Draw an area to remove from the mask.", "eraser", "correction", inside=False)


class RegionTools(QObject, Generic[DrawingsT]):
    """Put `toolbar` above the viewer and `side` in the view's side."""

    def __init__(
        self,
        host: Host[Any, DrawingsT, Any],
        viewer: PictureViewer,
        kinds: Sequence[RegionKind],
        more: Sequence[RegionKind] = (),
        more_title: str = "More",
        frame: Callable[[], int] | None = None,
        go_to: Callable[[int], object] = lambda frame: None,
        title: str = "Regions",
        measure_colours: Sequence[str] = (),
    ) -> None:
        """`more` go in a menu. For a movie, `frame` gives the one on screen and `go_to` shows another.

        Measured regions take `measure_colours` in turn, to match their charts.
        """
        super().__init__(viewer)
        self._host, self._viewer, self._editor, self._kinds = host, viewer, viewer.editor, [*kinds, *more]
        self._frame, self._go_to, self._measure_colours = frame, go_to, measure_colours
        self._regions: tuple[Region, ...] = ()
        self._kind = kinds[0]
        self._line_drawn: Callable[[Point, Point], object] | None = None
        self.buttons = {kind.title: self._button(kind) for kind in kinds}
        if more:
            self.buttons[more_title] = self._menu_button(more_title, more)
        fit = IconButton(
            "fit-to-screen-outline", "Fit the picture to the window. The wheel zooms; dragging pans."
        )
        fit.clicked.connect(viewer.fit)
        self.toolbar = holder(row(*self.buttons.values(), fit, spacing=2))
        self.list = QListWidget()
        self.list.setIconSize(QSize(16, 16))
        self.list.setAccessibleName("Drawn regions")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._choose)
        self.list.itemChanged.connect(self._rename)
        self._delete = IconButton("delete-outline", "Remove the selected region (Delete)", colour="muted")
        self._delete.clicked.connect(lambda: self._remove(self.list.currentRow()))
        self._empty = label(
            "Nothing drawn yet. Choose Outline above the picture to compare your own.", "muted", True
        )
        self.side = holder(
            column(row(label(title, "heading"), STRETCH, self._delete), self._empty, self.list)
        )
        self._editor.drawn.connect(self._add)
        self._editor.dragged.connect(self._drag)
        self._editor.corner_added.connect(self._add_corner)
        self._editor.corner_removed.connect(self._remove_corner)
        self._editor.picked.connect(self.list.setCurrentRow)
        self._editor.removed.connect(self._remove)
        self._editor.drawing_ended.connect(self._release_buttons)
        viewer.left.connect(self._clear_status)

    def show_regions(self, regions: tuple[Region, ...]) -> None:
        """Those of the annotations. On a movie they may have been carried to the frame on screen."""
        before, self._regions = self._regions, regions
        kinds, turn = [], cycle(self._measure_colours)
        for region in regions:
            kind = self._kind_of(region)
            kinds.append(replace(kind, colour=next(turn, kind.colour)) if region.role == "measure" else kind)
        self._editor.show_shapes(list(map(_shape, regions, kinds)))
        self._empty.setVisible(not regions)
        self._delete.setVisible(bool(regions))
        if list(map(_as_listed, before)) == list(map(_as_listed, regions)):
            return
        with QSignalBlocker(self.list):
            self.list.clear()
            for region, kind in zip(regions, kinds, strict=True):
                item = QListWidgetItem(icon(kind.icon, kind.colour), region.name or kind.title)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                where = (
                    f", drawn on frame {region.frame + 1}"
                    if self._frame and region.role == "reference"
                    else ""
                )
                item.setToolTip(tooltip(f"{kind.title}{where}. Double-click to rename."))
                self.list.addItem(item)
            self.list.setCurrentRow(self._editor.selected)

    def show_titles(self, shown: bool) -> None:
        """Without them the tools fit a narrow window."""
        for each in self.buttons.values():
            each.show_title(shown)

    def keys(self) -> Keys:
        return self._editor.keys()

    def start(self, kind: RegionKind) -> None:
        self._editor.stop_drawing()
        self._kind = kind
        self.buttons.get(kind.title, list(self.buttons.values())[-1]).setChecked(True)
        self._viewer.setFocus()
        self._editor.select(-1)
        if kind.form == "polygon":
            self._editor.start_drawing()
        else:
            self._editor.start_drawing("span", lambda ends: [_shape(_spanned(kind, ends), kind).traced])
        self._host.point_at(kind.hint)

    def draw_line(self, hint: str, drawn: Callable[[Point, Point], object]) -> None:
        """One drag, which is passed on and not kept."""
        self._editor.stop_drawing()
        self._line_drawn = drawn
        self._viewer.setFocus()
        self._editor.select(-1)
        self._editor.start_drawing("span")
        self._host.point_at(hint)

    def _button(self, kind: RegionKind) -> IconButton:
        text = kind.title if kind.form == "polygon" else ""  # A plain shape's icon says it all.
        button = IconButton(kind.icon, f"{kind.help} {kind.hint}", text, checkable=True)
        button.clicked.connect(lambda on: self.start(kind) if on else self._editor.stop_drawing())
        return button

    def _menu_button(self, title: str, kinds: Sequence[RegionKind]) -> IconButton:
        button = IconButton(
            kinds[0].icon, " ".join(kind.help for kind in kinds), f"{title} ▾", checkable=True
        )
        menu = QMenu(button)
        for kind in kinds:
            menu.addAction(icon(kind.icon, kind.colour), kind.title, partial(self.start, kind))
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def _kind_of(self, region: Region) -> RegionKind:
        fitting = [kind for kind in self._kinds if (kind.role, kind.inside) == (region.role, region.inside)]
        return max(fitting, key=lambda kind: kind.form == region.form, default=self._kinds[0])

    def _release_buttons(self) -> None:
        self._line_drawn = None
        for button in self.buttons.values():
            button.setChecked(False)
        self._clear_status()

    def _clear_status(self) -> None:
        """A tool's hint stays for as long as the tool is in hand."""
        if not self._editor.drawing:
            self._host.point_at("")

    def _add(self, points: tuple[Point, ...]) -> None:
        if drawn := self._line_drawn:
            self._editor.stop_drawing()
            drawn(points[0], points[-1])
            return
        taken = {region.name for region in self._regions}
        name = next(name for number in count(1) if (name := f"{self._kind.title} {number}") not in taken)
        if self._kind.form in ("box", "ellipse") and np.ptp(points, axis=0).min() < 1:
            return
        region = replace(_spanned(self._kind, points), name=name, frame=self._frame() if self._frame else 0)
        self._editor.stop_drawing()
        self._replace(f"Draw {name}", len(self._regions), [region])
        self.list.setCurrentRow(len(self._regions) - 1)

    def _drag(self, drag: Drag) -> None:
        points = drag.points
        if drag.handle is not None and self._regions[drag.index].form in ("box", "ellipse"):
            points = with_corner_at(drag.shape.points, drag.handle, points[drag.handle])
        self._reshape(drag.index, points, drag)

    def _add_corner(self, index: int, after: int, place: Point) -> None:
        points = self._regions[index].points
        self._reshape(index, (*points[: after + 1], place, *points[after + 1 :]))

    def _remove_corner(self, index: int, corner: int) -> None:
        points = self._regions[index].points
        self._reshape(index, points[:corner] + points[corner + 1 :])

    def _reshape(self, index: int, points: tuple[Point, ...], gesture: object = None) -> None:
        self._replace("Move a region", index, [replace(self._regions[index], points=points)], gesture)

    def _rename(self, item: QListWidgetItem) -> None:
        index = self.list.row(item)
        self._replace(
            "Rename a region", index, [replace(self._host.annotations.regions[index], name=item.text())]
        )

    def _remove(self, index: int) -> None:
        if index >= 0:
            self._editor.select(-1)
            self._replace("Remove a region", index, [])

    def _replace(self, text: str, index: int, regions: list[Region], gesture: object = None) -> None:
        stored = self._host.annotations.regions
        changed = (*stored[:index], *regions, *stored[index + 1 :])
        self._host.annotate(text, replace(self._host.annotations, regions=changed), gesture)

    def _choose(self, index: int) -> None:
        self._editor.select(index)
        if index >= 0 and self._regions[index].role == "reference":
            self._go_to(self._regions[index].frame)


def _spanned(kind: RegionKind, points: Sequence[Point]) -> Region:
    """What a tool makes of the corners or the drag that it was given."""
    if kind.form != "polygon":
        points = points[-1:] if kind.form == "spot" else box_corners(points[0], points[-1])
    return Region(tuple(points), kind.role, kind.inside, form=kind.form)


def _shape(region: Region, kind: RegionKind) -> Shape:
    text, corners = region.name if region.role == "measure" else "", region.polygon
    is_polygon = region.form in ("polygon", "zone")
    outline = None if is_polygon else np.array([*corners, corners[0]])
    return Shape(
        region.points, kind.colour, not region.inside, text, outline, is_polygon, region.form == "zone"
    )


def _as_listed(region: Region) -> Region:
    return replace(region, points=(), frame=region.frame if region.role == "reference" else 0)
