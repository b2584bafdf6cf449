"""Edits of objects worked out off the GUI thread, in order, and the preview of the next click."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, QTimer, Signal

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation
from medseg_gui.modalities.images.objects.edits import Click, Edit
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.objects.pipeline import ObjectEditor
from medseg_gui.modalities.images.settings import Outline, Structure
from medseg_gui.modalities.images.stack import Stack
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.modalities.images.ui.object_list import new_name

Outlines = dict[int, Outline | None]
"""An object's, by slice."""
Change = Callable[[ObjectEditor, Outlines, Progress], Outlines]
"""Gives the slices that it changes."""
_REST_MS = 70


@dataclass(frozen=True)
class _LastClick:
    index: int
    frame: int
    click: Click
    before: Outline | None
    after: Outline | None


class ObjectEditing(QObject):
    previewed = Signal()

    def __init__(self, host: ImagesHost, parent: QObject) -> None:
        super().__init__(parent)
        self._host = host
        self._stack: Stack | None = None
        self._waiting: list[tuple[int, Change]] = []
        self._last: _LastClick | None = None
        self._frame, self._is_looking = 0, False
        self._hover: tuple[int, Click] | None = None
        self.preview: Patch | None = None
        self.regions: Segmentation | None = None
        """Of the slice on screen, once it has rested there."""
        self._rest = QTimer(self, interval=_REST_MS, singleShot=True)
        self._rest.timeout.connect(self._look_ahead)

    def show_stack(self, stack: Stack | None) -> None:
        self._stack, self._waiting, self._last = stack, [], None
        self.show_frame(0)

    def show_frame(self, frame: int) -> None:
        """Also when the way it is shown or segmented has changed."""
        self._frame, self._is_looking, self._hover, self.preview, self.regions = (
            frame,
            False,
            None,
            None,
            None,
        )
        self._rest.start()

    def hover(self, index: int, click: Click | None) -> None:
        if click is None:
            self._hover = None
            self._show_preview(None)
        else:
            self._hover = index, replace(click, steps=self._hover[1].steps if self._hover else 0)
            self._rest.start()

    def apply(self, index: int, edit: Edit) -> None:
        frame = self._frame
        if isinstance(edit, Click) and self._hover:
            edit = replace(edit, steps=self._hover[1].steps)

        def change(editor: ObjectEditor, outlines: Outlines, progress: Progress) -> Outlines:
            after = editor.edited(frame, outlines.get(frame), edit, progress)
            if isinstance(edit, Click) and edit.inside:
                self._last = _LastClick(index, frame, edit, outlines.get(frame), after)
            return {frame: after}

        self._submit(index, change)

    def resize(self, steps: int) -> None:
        """What is previewed, or else what the last click took."""
        if self._hover and self.preview:
            index, click = self._hover
            self._hover = index, replace(click, steps=click.steps + steps)
            self._look_ahead()
        elif (last := self._last) and last.frame == self._frame:

            def change(editor: ObjectEditor, outlines: Outlines, progress: Progress) -> Outlines:
                if outlines.get(last.frame) != last.after:
                    return {}
                click = replace(last.click, steps=last.click.steps + steps)
                if (after := editor.edited(last.frame, last.before, click, progress)) != last.after:
                    self._last = replace(last, click=click, after=after)
                return {last.frame: after}

            self._submit(last.index, change)

    def carry(self, index: int) -> None:
        """Both ways, up to slices that have an outline already."""
        frame = self._frame

        def change(editor: ObjectEditor, outlines: Outlines, progress: Progress) -> Outlines:
            if not (start := outlines.get(frame)):
                raise UserError("Outline the object on this slice first.")
            found: Outlines = {}
            for run in editor.stack.series_of(frame).away_from(frame):
                free = next((run[:count] for count, each in enumerate(run) if outlines.get(each)), run)
                found |= {each.frame: each for each in editor.carried(start, free, progress)}
            return found

        self._submit(index, change)

    def clear_slice(self, index: int) -> None:
        frame = self._frame
        self._submit(index, lambda *_: {frame: None})

    def _editor(self, stack: Stack) -> ObjectEditor:
        return ObjectEditor(stack, self._host.settings, Look.of(self._host.settings, self._host.annotations))

    def _submit(self, index: int, change: Change) -> None:
        """A new job replaces the one at work, and so takes over the edits that it has not delivered."""
        if not (stack := self._stack):
            return
        self.hover(index, None)
        waiting = self._waiting = [*self._waiting, (index, change)]
        editor, before = self._editor(stack), self._host.annotations.objects

        def work(progress: Progress) -> list[Structure] | UserError:
            objects = list(before)
            try:
                for index, change in waiting:
                    _change(editor, objects, index, change, progress)
            except UserError as error:
                return error
            except BaseException:
                if self._waiting is waiting:  # Cancelled or failed, and not replaced: it must not come back.
                    self._waiting = []
                raise
            return objects

        def done(objects: list[Structure] | UserError) -> None:
            if self._waiting is not waiting:
                return
            self._waiting = []
            self._show_preview(None)
            if isinstance(objects, UserError):
                self._host.notify(Notice(str(objects), "warning"))
            elif self._host.annotations.objects[: len(before)] == before:  # Not if undone meanwhile.
                started = self._host.annotations.objects[len(objects) :]
                self._host.annotate(
                    "Edit an object", replace(self._host.annotations, objects=(*objects, *started))
                )

        self._host.run("Outlining", work, done, self._show_preview)

    def _look_ahead(self) -> None:
        """One job at a time, never cut short, or a moving pointer would keep the network from finishing."""
        if not (stack := self._stack) or self._is_looking or not self._host.study.source:
            return
        editor, frame, hover, objects = (
            self._editor(stack),
            self._frame,
            self._hover,
            self._host.annotations.objects,
        )
        self._is_looking, has_regions = True, self.regions is not None

        def work(progress: Progress) -> Segmentation | Patch | None:
            with suppress(UserError):  # The analysis, or the click itself, will say so.
                if not has_regions:
                    return editor.regions(frame, progress).found
                if not hover:
                    editor.prepare(frame, None, progress)
                    return None
                outlines = editor.outlines(objects[hover[0]], progress) if hover[0] < len(objects) else ()
                before = next((each for each in outlines if each.frame == frame), None)
                after = editor.edited(frame, before, hover[1], replace(progress, on_partial=None))
                return (
                    Patch.stored_as(after) if after and not (before and before.bits == after.bits) else None
                )
            return None

        def done(found: Segmentation | Patch | None) -> None:
            if (stack, frame) != (self._stack, self._frame) or not self._is_looking:
                return
            self._is_looking = False
            if isinstance(found, Segmentation):
                self.regions = found
                self.previewed.emit()
            elif self._hover:
                self._show_preview(found)
            if isinstance(found, Segmentation) or hover != self._hover:
                self._look_ahead()

        self._host.run("", work, done)

    def _show_preview(self, preview: object) -> None:
        if preview is not self.preview:
            self.preview = preview if isinstance(preview, Patch) else None
            self.previewed.emit()


def _change(
    editor: ObjectEditor, objects: list[Structure], index: int, change: Change, progress: Progress
) -> None:
    old = objects[index] if index < len(objects) else Structure(new_name("Object", objects))
    outlines: Outlines = {each.frame: each for each in editor.outlines(old, progress)}
    outlines |= change(editor, outlines, progress)
    kept = tuple(each for _, each in sorted(outlines.items()) if each)
    if kept or index < len(objects):
        objects[index : index + 1] = [Structure(old.name, outlines=kept)]
