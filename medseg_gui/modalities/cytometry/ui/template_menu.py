"""Choosing and saving templates."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from medseg_gui.core.errors import readable
from medseg_gui.core.report import Notice
from medseg_gui.modalities.cytometry.templates import shelf
from medseg_gui.modalities.cytometry.templates.template import template_of
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.forms import dialogs


class TemplateMenu(QMenu):
    def __init__(self, editor: Editor, parent: QWidget) -> None:
        super().__init__(parent)
        self._editor, self._host = editor, editor.host
        self.aboutToShow.connect(self.fill)

    def fill(self) -> None:
        self.clear()
        for path in shelf.templates():
            action = self.addAction(readable(path.stem).replace("&", "&&"), partial(self._use, path))
            action.setCheckable(True)
            action.setChecked(path == self._editor.settings.template)
        self.addSeparator()
        self.addAction("Save as a template…", self._save).setEnabled(self._editor.result is not None)

    def _use(self, path: Path) -> None:
        settings = self._host.settings
        self._host.set_settings(replace(settings, template=None if settings.template == path else path))

    def _save(self) -> None:
        tree, annotations = self._editor.tree, self._editor.annotations
        if (path := dialogs.file_to_save(self, "Save as a template", shelf.folder() / "Panel.json")) is None:
            return
        if path.resolve() == self._editor.settings.template:
            self._host.notify(Notice("That template is in use here. Choose a new name.", "warning"))
            return
        saved = Notice(
            "The template is saved."
            + (" Samples with its markers will be offered it." if path.parent == shelf.folder() else "")
        )
        self._host.write(
            "Saving the template",
            path,
            lambda _: template_of(tree, annotations).write(path),
            lambda _: self._host.notify(saved),
        )
